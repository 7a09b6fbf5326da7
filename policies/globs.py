"""Path patterns, for content exclusion and `applies_to`. No Django: the local client uses it."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache

MAX_PATTERN_LENGTH = 300
MAX_WILDCARDS = 8
MAX_BRACE_EXPANSIONS = 100

Matcher = Callable[[str], bool]


class InvalidPattern(ValueError):
    pass


def matcher(patterns: Iterable[str]) -> Matcher:
    """A test of whether a path, or a folder above it, matches one of the patterns.

    Letter case is ignored. A leading `/` anchors a pattern; any other matches at every depth.
    """
    return _matcher(tuple(patterns))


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
        _expressions(pattern)
    return cleaned


@lru_cache(maxsize=4096)
def _matcher(patterns: tuple[str, ...]) -> Matcher:
    if not patterns:
        return lambda path: False
    expression = re.compile("|".join(part for one in patterns for part in _expressions(one)))
    return lambda path: expression.match(unicodedata.normalize("NFC", path)) is not None


def _expressions(pattern: str) -> list[str]:
    # Imported late: most hook runs have no pattern, and cannot afford the import.
    from wcmatch import glob
    from wcmatch._wcparse import PatternLimitException

    # macOS spells accents in file names with combining marks.
    pattern = unicodedata.normalize("NFC", pattern)
    pattern = re.sub(r"^\./", "/", pattern.replace("\\", "/"))
    rooted = pattern.strip("/") if pattern.startswith("/") else f"**/{pattern.rstrip('/')}"
    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.IGNORECASE | glob.FORCEUNIX
    spellings = [rooted, f"{rooted}/**"] if rooted else ["**"]
    try:
        return glob.translate(spellings, flags=flags, limit=2 * MAX_BRACE_EXPANSIONS)[0]
    except PatternLimitException:
        raise InvalidPattern(
            f"{pattern}: its braces make more than {MAX_BRACE_EXPANSIONS} patterns. Use a wildcard."
        ) from None
