"""A file prepared for searching, and the hashed surroundings of a run of its lines."""

import re
from bisect import bisect_left, bisect_right
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, compress, count, pairwise, repeat
from operator import and_, sub
from typing import NamedTuple
from zlib import crc32

from facts.citations.strings import state_at
from facts.decoding import as_utf8

NEAR_LINES = 8
SCOPES = 3
EDGE = 24
# As in git, a file that keeps half of its content under a new name was renamed.
RENAMED = 0.5
_MASK = 2**24 - 1
_WEIGHTS = [1 / (distance + 2) for distance in range(NEAR_LINES)]
_PART_WEIGHTS = (_WEIGHTS, _WEIGHTS, [0.8, 0.3, 0.2])
_SPACE = b" \t\r\f\v"
_ONE_QUOTE = bytes.maketrans(b"'", b'"')
_SCOPE_SEARCH = 400
_SCOPE_NAME = re.compile(rb"[\w@$<\[\"'.-](?:unc\([^)]*\))?[^(]*(?:\([\"'`][^,]*)?")
# A line that opens a block without naming it.
_CONTROL = re.compile(
    rb"\s*(?:if|elif|elsif|else|unless|for|foreach|while|until|loop|do|switch|match|case|when|select"
    rb"|default|try|catch|except|finally|begin|rescue|ensure|(?:async )?(?:with|for)|return)"
    rb"\b(?![.-])"
)

Hashes = tuple[int, ...]


def short_hash(data: bytes) -> int:
    return crc32(data) & _MASK


def short_hashes(lines: Iterable[bytes]) -> Iterator[int]:
    return map(and_, map(crc32, lines), repeat(_MASK))


def hashed_bytes(data: bytes) -> bytes:
    """Returns what a file's line hashes are made from, which is nothing for a binary file.

    That is the file as it is, so that no stored hash depends on a guessed encoding. Only UTF-16
    and UTF-32 have to be converted before they split into lines.
    """
    return as_utf8(data) if b"\0" in data else data


def squeeze(data: bytes) -> list[bytes]:
    """The file's lines with all white space removed. One that is not blank is called a key."""
    return data.removeprefix(BOM_UTF8).translate(None, _SPACE).split(b"\n")


def loose_lines(data: bytes) -> list[bytes]:
    """Squeezed lines that also ignore the choice of quotes, for recognising surroundings."""
    return data.removeprefix(BOM_UTF8).translate(_ONE_QUOTE, _SPACE).split(b"\n")


def line_hashes(keys: Sequence[bytes]) -> Hashes:
    return tuple(short_hashes(loose_lines(b"\n".join(keys)))) if keys else ()


def strip_wrap_marks(key: bytes) -> bytes:
    """A squeezed line without the commas and backslashes that re-wrapping adds."""
    return key.translate(None, b",\\")


def scope_name(key: bytes) -> bytes:
    """What names the block that a squeezed line opens: the line up to its parameters."""
    name = _SCOPE_NAME.match(key)
    return name[0].translate(_ONE_QUOTE) if name else b""


class Context(NamedTuple):
    """Hashes of the lines above and below a region and of its enclosing blocks, nearest first.

    A hash of 0 stands for the start or end of the file.
    """

    before: Hashes
    after: Hashes
    scopes: Hashes

    def likeness(self, other: "Context") -> float:
        """How much of this context the other has, from 0 to 1. Near lines count most."""
        if self == other:
            return 1.0
        shared = total = 0.0
        for mine, theirs, weights in zip(self, other, _PART_WEIGHTS, strict=True):
            for line, opposite, weight in zip(
                mine, chain(theirs, repeat(None)), weights, strict=False
            ):
                total += weight
                if line in theirs:
                    shared += weight if line == opposite else weight * 0.75
        return shared / total if total else 0.0

    def sides(self) -> tuple["Context", "Context"]:
        return Context(self.before, (), ()), Context((), self.after, ())

    def shares_a_line(self, other: "Context") -> bool:
        return bool({*self.before, *self.after} & {*other.before, *other.after} - {0})

    def has_same_frame(self, other: "Context") -> bool:
        """Whether both have the same enclosing blocks, and the same line above and below."""
        mine, theirs = ((one.before[:1], one.after[:1], one.scopes) for one in (self, other))
        return mine == theirs


class Sketch(NamedTuple):
    """A sample of a file's line hashes, and their count, to recognize the file after a rename."""

    sample: Hashes
    size: int

    @classmethod
    def of(cls, hashes: set[int], length: int) -> "Sketch":
        return cls(tuple(sorted(hashes)[:length]), len(hashes))

    def overlap(self, hashes: set[int]) -> float:
        """About how much of the larger file the two have in common."""
        kept = len(hashes.intersection(self.sample)) / max(len(self.sample), 1)
        return kept * self.size / max(self.size, len(hashes), 1)


class Span(NamedTuple):
    """Rows `first` up to `stop` of a SourceFile. Rows count only the lines that are not blank."""

    first: int
    stop: int


class SourceFile:
    """One file's text. `keys` are its non-blank squeezed lines, `numbers` their line numbers."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = as_utf8(data)
        squeezed = squeeze(self.data)
        self.keys = list(filter(None, squeezed))
        self.numbers = list(compress(count(1), squeezed))
        self._hashed_keys = self.keys
        if data != self.data:
            own = squeeze(hashed_bytes(data))
            self._hashed_keys = list(compress(own, squeezed))
        self._known_scopes: dict[int, Hashes] = {}

    @cached_property
    def lines(self) -> list[bytes]:
        """Split as git does, on line feeds only."""
        return self.data.removesuffix(b"\n").split(b"\n") if self.data else []

    @cached_property
    def hashes(self) -> Hashes:
        return line_hashes(self._hashed_keys)

    def text(self, start: int, end: int) -> list[str]:
        return [line.rstrip(b"\r").decode() for line in self.lines[start - 1 : end]]

    def span(self, start: int, end: int) -> Span:
        return Span(bisect_left(self.numbers, start), bisect_right(self.numbers, end))

    def line_range(self, span: Span) -> tuple[int, int]:
        return self.numbers[span.first], self.numbers[span.stop - 1]

    def runs(self, keys: Sequence[bytes]) -> Iterator[Span]:
        """Every span where these squeezed lines occur consecutively."""
        offset = keys.index(max(keys, key=len))
        for row in indexes_of(keys[offset], self.keys):
            span = Span(row - offset, row - offset + len(keys))
            if span.first >= 0 and self.keys[span.first : span.stop] == keys:
                yield span

    def neighbours(self, span: Span) -> tuple[Hashes, Hashes]:
        """The `before` and `after` of `context`, computed without hashing the whole file."""
        keys = self._hashed_keys
        before = line_hashes(keys[max(0, span.first - NEAR_LINES) : span.first])[::-1]
        after = line_hashes(keys[span.stop : span.stop + NEAR_LINES])
        return _with_end(before), _with_end(after)

    def context(self, span: Span) -> Context:
        first, stop = span
        before = self.hashes[max(0, first - NEAR_LINES) : first]
        after = self.hashes[stop : stop + NEAR_LINES]
        if first not in self._known_scopes:
            self._known_scopes[first] = self._scopes(first)
        return Context(_with_end(before[::-1]), _with_end(after), self._known_scopes[first])

    def string_state(self, start: int, end: int) -> int:
        above, below = (
            b"\n".join(part).decode() for part in (self.lines[: start - 1], self.lines[end:])
        )
        return state_at(above, self.text(start, end), below, self.path)

    @cached_property
    def unwrapped(self) -> tuple[bytes, list[int]]:
        """The file as one unwrapped text, and the offset in it of each row and of the end."""
        parts = strip_wrap_marks(b"\n".join(self.keys)).split(b"\n")
        return b"".join(parts), [0, *accumulate(map(len, parts))]

    def edges(self, begin: int, end: int) -> int:
        """A hash of the unwrapped text on both sides, which re-wrapping leaves as it is."""
        text = self.unwrapped[0]
        return short_hash(text[max(0, begin - EDGE) : begin] + b"\n" + text[end : end + EDGE])

    @cached_property
    def _indents(self) -> list[int]:
        lines = list(filter(bytes.strip, self.lines))
        return list(map(sub, map(len, lines), map(len, map(bytes.lstrip, lines))))

    def block(self, row: int) -> Span:
        """This row and the more indented ones below it."""
        indents, stop = self._indents, row + 1
        while stop < len(self.keys) and (
            # A bracket at the same depth closes a signature of several lines, or the block.
            indents[stop] > indents[row] or self.keys[stop].startswith((b")", b"{"))
        ):
            stop += 1
        return Span(row, stop)

    def enclosing_names(self, row: int) -> Hashes:
        """The names of all blocks around the row, nearest first. `if` and `try` are no names."""
        return self._names(self._enclosing_rows(row))

    @cached_property
    def block_names(self) -> set[int]:
        """The names of all blocks in the file."""
        pairs = enumerate(pairwise(self._indents))
        return set(self._names(row for row, (own, below) in pairs if own < below))

    def _names(self, rows: Iterable[int]) -> Hashes:
        named = (row for row in rows if not _CONTROL.match(self.lines[self.numbers[row] - 1]))
        return tuple(map(self._name_hash, named))

    def _scopes(self, row: int) -> Hashes:
        # Keep the outermost blocks. An inner `if` or `try` is among the nearby lines anyway.
        return tuple(map(self._name_hash, self._enclosing_rows(row)[-SCOPES:]))

    def _name_hash(self, row: int) -> int:
        return short_hash(scope_name(self._hashed_keys[row]))

    def _enclosing_rows(self, row: int) -> list[int]:
        """The less indented rows above: in most languages, those of the function and the class."""
        found: list[int] = []
        indents = self._indents
        indent = indents[row]
        for above in range(row - 1, max(-1, row - _SCOPE_SEARCH), -1):
            if not indent:
                break
            if indents[above] < indent and scope_name(self.keys[above]):
                indent = indents[above]
                found.append(above)
        return found


def _with_end(hashes: Hashes) -> Hashes:
    return hashes if len(hashes) == NEAR_LINES else (*hashes, 0)


def indexes_of(item: object, items: Sequence[object]) -> Iterator[int]:
    row = -1
    try:
        while True:
            row = items.index(item, row + 1)
            yield row
    except ValueError:
        return
