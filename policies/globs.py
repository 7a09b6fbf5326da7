"""Path patterns, for content exclusion and `applies_to`. No Django: the local client uses it."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache

MAX_PATTERN_LENGTH = 300
MAX_WILDCARDS = 8
MAX_BRACE_EXPANSIONS = 100

Matcher = Callable[[str], bool]

_CLASS = r"\[[!^]?+\]?+(?:\[:[a-z]+:\]|[^\]/])*+\]"
_TOKEN = re.compile(rf"(?<![^/])\*\*/|\*+|{_CLASS}|.", re.DOTALL)
_NOT_LITERAL = re.compile(rf"[*?/]|{_CLASS}")
_ESCAPE = re.compile(r"\\(?=[][(){}#!,;&$'@+ ])")


class InvalidPattern(ValueError):
    pass


def matcher(patterns: Iterable[str]) -> Matcher:
    """A test of whether a path, or a folder above it, matches one of the patterns.

    Letter case is ignored. A leading `/` anchors a pattern; any other matches at every depth.
    A pattern also matches the path that it spells: `/app/[id]` matches `app/i` and `app/[id]`.
    """
    return _matcher(tuple(patterns))


@lru_cache(maxsize=256)
def _matcher(patterns: tuple[str, ...]) -> Matcher:
    literals = {literal for pattern in patterns for literal, _ in _expanded(pattern)}

    def matches(path: str) -> bool:
        is_possible = bool(literals) and any(map(_folded(path).__contains__, literals))
        return is_possible and Paths([path]).any_matches(patterns)

    return matches


def clean_patterns(patterns: Iterable[str]) -> list[str]:
    """The patterns without blanks and repeats. Raises InvalidPattern for one that cannot work."""
    trimmed = (pattern.removeprefix("\ufeff").strip() for pattern in patterns)
    cleaned = list(dict.fromkeys(filter(None, trimmed)))
    for pattern in cleaned:
        if len(pattern) > MAX_PATTERN_LENGTH:
            raise InvalidPattern(f"A pattern has at most {MAX_PATTERN_LENGTH} characters.")
        if not pattern.isprintable():
            raise InvalidPattern(f"{pattern!a} holds a control or invisible character. Retype it.")
        if pattern.startswith("!"):
            raise InvalidPattern(f"{pattern}: negation is not supported. List only what matches.")
        if len(re.findall(r"\*+", pattern)) > MAX_WILDCARDS:
            raise InvalidPattern(f"{pattern}: use at most {MAX_WILDCARDS} wildcards in a pattern.")
        _expanded(pattern)
    return cleaned


class Paths:
    """Paths to match against all at once, in one step for each character of a pattern.

    wcmatch gives the same answers, but compiles each brace expansion to a regular expression. That
    takes a hundred times as long, in every hook run and for every `applies_to` that a writer
    stores. Here the paths are joined into one text, and a set of positions in that text is an
    integer with a bit for each. `reached` holds the positions that the pattern so far leads to.
    """

    def __init__(self, paths: Iterable[str]) -> None:
        self._text = "".join(f"{_folded(path)}\0" for path in paths)
        self._at: dict[str, int] = {}

    def any_matches(self, patterns: Iterable[str]) -> bool:
        """Whether `matcher(patterns)` is true of one of the paths."""
        return any(
            literal in self._text and self._matches(glob)
            for pattern in patterns
            for literal, glob in _expanded(pattern)
        )

    def _matches(self, glob: str) -> bool:
        ends, slashes = self._positions("\0"), self._positions("/")
        in_path = ~ends & ((1 << len(self._text)) - 1)
        in_name = in_path & ~slashes
        reached = (ends << 1 | 1) & in_path
        for token in _TOKEN.findall(glob):
            if token == "**/":
                reached |= _run_on(reached, in_path) & slashes << 1
            elif token[0] == "*":
                reached = _run_on(reached, in_name)
            elif token == "?":
                reached = (reached & in_name) << 1
            else:
                spelled = reached
                for character in token:
                    spelled = (spelled & self._positions(character)) << 1
                reached = (reached & self._positions(token)) << 1 | spelled
            if not reached:
                return False
        return bool(reached & (ends | slashes))

    def _positions(self, token: str) -> int:
        """Where the text has this character, or one that a class such as `[a-z]` allows."""
        if token not in self._at:
            is_class = len(token) > 1
            digits = {
                ord(one): "1" if (_is_in_class(one, token) if is_class else one == token) else "0"
                for one in self._characters
            }
            self._at[token] = int(self._text.translate(digits)[::-1] or "0", 2)
        return self._at[token]

    @cached_property
    def _characters(self) -> set[str]:
        return set(self._text)


def _run_on(positions: int, over: int) -> int:
    """The positions that a wildcard leads to, if it may skip the characters in `over`.

    Adding a bit to a run of ones flips every bit from there to just past the end of the run.
    """
    return positions | ((positions & over) + over) ^ over


@lru_cache(maxsize=4096)
def _is_in_class(character: str, token: str) -> bool:
    # Imported late: most hook runs have no such pattern, and cannot afford the import.
    from wcmatch import fnmatch

    flags = fnmatch.DOTMATCH | fnmatch.IGNORECASE | fnmatch.FORCEUNIX
    return character not in "/\0" and fnmatch.fnmatch(character, token, flags=flags)


@lru_cache(maxsize=2048)
def _expanded(pattern: str) -> list[tuple[str, str]]:
    """The plain globs that a pattern stands for, each after its longest literal part."""
    typed = unicodedata.normalize("NFC", pattern)
    # A backslash may part folders, escape the next sign as in .gitignore, or be part of a name.
    readings = [typed, *(one.replace("\\", "/") for one in (typed, _ESCAPE.sub("", typed)))]
    globs = list(dict.fromkeys(map(_rooted, readings)))
    for braced in [one for one in globs if "{" in one and "\\" not in one]:
        import bracex

        try:
            globs += bracex.expand(braced, limit=MAX_BRACE_EXPANSIONS)
        except bracex.ExpansionLimitException:
            raise InvalidPattern(
                f"{pattern}: its braces make more than {MAX_BRACE_EXPANSIONS} patterns. "
                "Use a wildcard."
            ) from None
    globs = [re.sub("/+", "/", _folded(glob)) for glob in globs]
    globs = [f"{glob}*" if glob.endswith("/") else glob for glob in globs]
    return [(max(_NOT_LITERAL.split(glob), key=len), glob) for glob in globs]


def _rooted(pattern: str) -> str:
    spelled = re.sub(r"^\./", "/", pattern)
    return (spelled.strip("/") or "*") if spelled.startswith("/") else f"**/{spelled.rstrip('/')}"


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    # macOS spells accents in file names with combining marks. Each letter stays one character.
    letters = unicodedata.normalize("NFC", text)
    return "".join((one.upper() if len(one.upper()) == 1 else one).lower()[0] for one in letters)
