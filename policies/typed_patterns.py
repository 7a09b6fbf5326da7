"""Reads path patterns as people type them: with comments, quotes, or several on one line."""

import re
from collections.abc import Collection, Iterable

from policies.globs import InvalidPattern, clean_patterns

# A longer line is not taken apart, and so is refused as too long a pattern.
MAX_LINE_LENGTH = 1_000
BULLET = re.compile(r"^([-*+•–]|\d+[.)](?=\s+[*/.]))\s+")
COMMENT = re.compile(r"(^```|\s#|^#+(\s|$)|(^|\s)//(\s|$)).*")
QUOTED = re.compile(r"""["'`“”‘’]([^"'`“”‘’]*)["'`“”‘’]""")
# Braces and brackets come first, so that a separator inside them is not one.
SEPARATOR = re.compile(r"\{(?:[^{}]|\{[^{}]*\})*\}|\[[^\]]*\]|(\s*[,;|\t][\s,;|]*|\s+)")
STARTS_A_PATTERN = re.compile(r"""[*/"'`“‘]|\.\S""")
ENDS_A_PATTERN = re.compile(r"""([*/}"'`”’]|\.[A-Za-z]\w*)$""")
MISTAKES = {
    r"^\^|\$$|\.\*\\\.": "is a regular expression. Write a pattern, such as *.pem",
    r"^(~|[A-Za-z]:|\w+:/)[/\\]|(^|/)\.\./": "leads out of the repository. Start at its root, as "
    "in /config/prod.yml",
    r"\{[^}]*$|^[^{]*\}": "has a brace without its partner",
    '^["`“]|["`”]$': "has a quote without its partner",
    r"^\d+[.)] ": "starts with a number. Leave it out, or write the space as [ ] if it is a name",
    r"^[\w -]+: ": "starts with a heading. Leave the heading out",
}


def read_typed(lines: Iterable[str], saved: Collection[str] = ()) -> list[str]:
    """The patterns that the lines clearly mean. What is unclear, or `saved` already, stays."""
    single = (line for text in lines for line in text.splitlines())
    return clean_patterns(
        pattern for line in single for pattern in ([line] if line in saved else _read_line(line))
    )


def refuse_unclear(patterns: Iterable[str], saved: Collection[str] = ()) -> None:
    """Raise InvalidPattern for a new pattern that probably does not match what was meant."""
    for pattern in (one for one in patterns if one not in saved):
        for mistake, cause in MISTAKES.items():
            if re.search(mistake, pattern):
                raise InvalidPattern(f"{pattern} {cause}.")
        for before, separator, after in _gaps(pattern):
            if separator.strip(" ") or _signs_of_a_boundary(before, after):
                raise InvalidPattern(
                    f"{pattern} may be one pattern or several. Put one on each line, and a comment "
                    f"after #. If “{separator[0]}” is part of the name, write [{separator[0]}]."
                )


def _read_line(line: str) -> list[str]:
    if len(line) > MAX_LINE_LENGTH:
        return [line]
    line = COMMENT.sub("", BULLET.sub("", line.removeprefix("\ufeff").strip())).strip(" \t,;|")
    if re.fullmatch(r"\[[^\[\]]*[*/][^\[\]]*\]", line):
        line = line[1:-1].strip()
    if quoted := QUOTED.fullmatch(line):
        return _read_line(quoted[1])
    patterns, start = [], 0
    for before, separator, after in _gaps(line):
        signs = _signs_of_a_boundary(before, after)
        # A space is common in names, so it takes a sign on both sides.
        if "\t" in separator or signs >= (1 if separator.strip() or before.endswith("/") else 2):
            patterns.append(before[start:])
            start = len(before) + len(separator)
    patterns.append(line[start:])
    if len(patterns) > 1:
        return [pattern for part in patterns for pattern in _read_line(part)]
    return [re.sub(r"\{[^{}]*\}", lambda braces: re.sub(r"\s*,\s*", ",", braces[0]), line)]


def _gaps(line: str) -> list[tuple[str, str, str]]:
    """Each place where a pattern may end: the text before, the separator, and the text after."""
    found = (match for match in SEPARATOR.finditer(line) if match[1])
    return [(line[: one.start()], one[1], line[one.end() :]) for one in found]


def _signs_of_a_boundary(before: str, after: str) -> int:
    return bool(ENDS_A_PATTERN.search(before)) + bool(STARTS_A_PATTERN.match(after))
