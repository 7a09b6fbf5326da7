"""The edit to cited lines as a short diff, from which an agent judges whether a fact holds."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from os.path import commonprefix

from facts.citations.languages import INDENTED

CUT = "…"
# The characters of a diff, of one of its lines, and of `before` or `after` in a reply.
DIFF_LENGTH = 1_000
LINE_LENGTH = 200
TEXT_LENGTH = 8_000
NO_VISIBLE_EDIT = "+ (the lines read the same: a redacted value or their surroundings changed)"

_CONTEXT_CHARACTERS = 40
_CONTEXT_WORDS = 8
_DEEPEST_INDENT = 12
# Comparing word by word is quadratic, so it is done only up to this many characters.
_COMPARED_LENGTH = 4_000
_VISIBLE_SPACE = str.maketrans(" \t", "·→")

Hunk = tuple[list[str], list[str]]


def diff(before: str, after: str, path: str = "") -> str:
    """The removed lines as `- text` and the added ones as `+ text`. Never empty."""
    old, new = (text.split("\n") if text else [] for text in (before, after))
    hunks = list(_edited_words(old, new, path)) or list(_edited_spacing(old, new))
    lines = []
    for removed, added in hunks:
        lines += [f"- {_excerpt(line, added)}" for line in removed]
        lines += [f"+ {_excerpt(line, removed)}" for line in added]
    return "\n".join(_capped(lines)) or NO_VISIBLE_EDIT


def bounded(text: str, other: str) -> str:
    """The text, or if it is too long for a reply, the part where it starts to differ."""
    if len(text) <= TEXT_LENGTH:
        return text
    start = max(0, min(_shared_length(text, other) - LINE_LENGTH, len(text) - TEXT_LENGTH))
    return _part(text, start, start + TEXT_LENGTH)


def _edited_words(old: list[str], new: list[str], path: str) -> Iterator[Hunk]:
    """The edit without blank lines and spacing, except for indentation that has a meaning."""
    old, new = ([line for line in lines if line.strip()] for lines in (old, new))
    old_words, new_words = (
        [_escaped(" ".join(line.split())) for line in lines] for lines in (old, new)
    )
    blocks = _blocks(old_words, new_words)
    kept = [zip(old[i], new[j], strict=True) for is_same, i, j in blocks if is_same]
    shifts = Counter(_indent(two) - _indent(one) for pairs in kept for one, two in pairs)
    # If every line has shifted, as when the region moved into a class, the usual shift is no edit.
    common = 0 if 0 in shifts else max(shifts, key=shifts.__getitem__, default=0)
    for is_same, i, j in blocks:
        if not is_same:
            yield _indented(old[i], old_words[i]), _indented(new[j], new_words[j])
        elif INDENTED.search(path):
            for one, two in zip(old[i], new[j], strict=True):
                if _indent(two) - _indent(one) != common:
                    yield [_with_visible_space(one)], [_with_visible_space(two)]


def _edited_spacing(old: list[str], new: list[str]) -> Iterator[Hunk]:
    old, new = (list(map(_with_visible_space, lines)) for lines in (old, new))
    return ((old[i], new[j]) for is_same, i, j in _blocks(old, new) if not is_same)


def _blocks(old: Sequence[str], new: Sequence[str]) -> list[tuple[bool, slice, slice]]:
    # Imported late, because hooks load this module and seldom need it.
    from difflib import SequenceMatcher

    opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [(action == "equal", slice(a, b), slice(c, d)) for action, a, b, c, d in opcodes]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _indented(lines: list[str], words: list[str]) -> list[str]:
    indents = (min(_indent(line.expandtabs(4)), _DEEPEST_INDENT) for line in lines)
    return [" " * indent + text for indent, text in zip(indents, words, strict=True)]


def _with_visible_space(line: str) -> str:
    """A prompt collapses white space, so two lines that differ only in it need it spelled out."""
    return _escaped(line.translate(_VISIBLE_SPACE)) or "(blank line)"


def _escaped(line: str) -> str:
    if line.isprintable():
        return line
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)


def _excerpt(line: str, others: Sequence[str]) -> str:
    """A line, or of a long one the parts that differ from the most similar of the `others`."""
    if len(line) <= LINE_LENGTH:
        return line
    ends = [(_shared_length(line, one), _shared_length(line[::-1], one[::-1])) for one in others]
    (head, tail), other = max(
        zip(ends, others, strict=True), key=lambda one: sum(one[0]), default=((0, 0), "")
    )
    tail = min(tail, min(len(line), len(other)) - head)
    head, tail = max(0, head - _CONTEXT_CHARACTERS), max(0, tail - _CONTEXT_CHARACTERS)
    own, other = _part(line, head, len(line) - tail), _part(other, head, len(other) - tail)
    if other and len(own) > LINE_LENGTH and max(len(own), len(other)) <= _COMPARED_LENGTH:
        own = _without_shared_words(own, other)
    if len(own) <= LINE_LENGTH:
        return own
    return own[: LINE_LENGTH * 3 // 4] + CUT + own[-LINE_LENGTH // 4 :]


def _without_shared_words(line: str, other: str) -> str:
    own, others = (re.findall(r"\s*(?:\w+|\S)", text) for text in (line, other))
    parts = []
    for is_same, i, _ in _blocks(own, others):
        words = own[i]
        if is_same and len(words) > 2 * _CONTEXT_WORDS:
            words[_CONTEXT_WORDS // 2 : -_CONTEXT_WORDS // 2] = [f" {CUT}"]
        parts += words
    return "".join(parts)


def _shared_length(one: str, other: str) -> int:
    return len(commonprefix([one, other]))  # noqa: RUF071


def _part(text: str, start: int, stop: int) -> str:
    return (CUT if start > 0 else "") + text[start:stop] + (CUT if stop < len(text) else "")


def _capped(lines: list[str]) -> list[str]:
    """The lines that fit. The removed and the added each get half, or what the other side left.

    Lines that share words with the other side are kept first, so that a long new comment does not
    push out the edited statement below it.
    """
    sides = {sign: [line for line in lines if line[0] == sign] for sign in "-+"}
    sizes = {sign: sum(len(line) + 1 for line in side) for sign, side in sides.items()}
    if sum(sizes.values()) <= DIFF_LENGTH:
        return lines
    shown, notes = set(), []
    for sign, other in ("-+", "+-"):
        room, words = max(DIFF_LENGTH // 2, DIFF_LENGTH - sizes[other]), _words(*sides[other])
        own = {at: _words(line) for at, line in enumerate(lines) if line[0] == sign}
        shares = {at: len(found & words) / (len(found) + 1) for at, found in own.items()}
        for at in sorted(shares, key=shares.__getitem__, reverse=True):
            room -= len(lines[at]) + 1
            if room >= 0:
                shown.add(at)
        if hidden := len(own.keys() - shown):
            notes.append(f"{sign} {CUT} and {hidden} more")
    return [lines[at] for at in sorted(shown)] + notes


def _words(*lines: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", " ".join(lines).lower()))
