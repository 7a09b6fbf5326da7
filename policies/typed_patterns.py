"""Reads path patterns as people type them: with comments, quotes, or several on one line.

Tidying never narrows: what may as well be a name, such as `/Plan #2/`, stays beside its tidy form.
"""

import re
from collections.abc import Collection, Iterable

from policies.globs import InvalidPattern, clean_patterns, matcher

# A longer line is not taken apart, and so is refused as too long a pattern.
MAX_LINE_LENGTH = 1_000
BULLET = re.compile(r"^([-*+•–]|\d+[.)](?=\s+[*/.]))\s+")
# No name is written like these. Any other text after " #" may be a comment or part of a name.
COMMENT = re.compile(r"(^```|\t#|(^|\s\s)#+(\s|$)|(^|\s)//(\s|$)).*")
REMARK = re.compile(r"\s+#+(\s.*|$)")
LIKE_A_NAME = re.compile(r"^\s*\d|/|\.\w+$")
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
    # A name that was kept beside its tidy form is judged by that form.
    for pattern in (one for one in patterns if one not in saved and _read_line(one) == [one]):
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
    line = _without_comment(line.removeprefix("\ufeff").strip())
    if bullet := BULLET.match(line):
        rest = line[bullet.end() :]
        return _read_line(rest) if STARTS_A_PATTERN.match(rest) else _both(_read_line(rest), line)
    if (bare := line.strip(" \t,;|")) != line:
        return _read_line(bare) if ENDS_A_PATTERN.search(bare) else _both(_read_line(bare), line)
    if re.fullmatch(r"\[[^\[\]]*[*/][^\[\]]*\]", line):
        return _read_line(line[1:-1])
    if quoted := QUOTED.fullmatch(line):
        return _read_line(quoted[1])
    if parts := _split(line):
        return parts
    if remark := re.search(r"\s+#(?!.*\s#)", line):
        return [*_read_line(line[: remark.start()]), *([] if "\t" in line else [line])]
    tidy = re.sub(r"\{[^{}]*\}", lambda braces: re.sub(r"\s*,\s*", ",", braces[0]), line)
    return [line] if tidy == line else _both([tidy], line)


def _without_comment(line: str) -> str:
    line = COMMENT.sub("", line).strip()
    for mark in re.finditer(r"(?<!\s)\s+#", line):
        before, remark = line[: mark.start()].rstrip(",;|"), REMARK.match(line, mark.start())
        is_after_quote = bool(QUOTED.search(before)) and before[-1] in "\"'`”’"
        is_remark = remark and not LIKE_A_NAME.search(remark[1])
        if is_after_quote or (is_remark and ENDS_A_PATTERN.search(before)):
            return before
    return line


def _split(line: str) -> list[str]:
    """Returns the patterns of a line that lists several, and nothing for any other line."""
    parts, start, is_clear = [], 0, True
    # The commas of a comment part no patterns.
    for before, separator, after in _gaps(REMARK.sub("", line)):
        signs = _signs_of_a_boundary(before, after)
        # A space is common in names, so it takes a sign on both sides.
        if "\t" in separator or signs >= (1 if separator.strip() or before.endswith("/") else 2):
            parts.append(before[start:])
            start = len(before) + len(separator)
            is_clear &= after.startswith("/") or (signs == 2 and separator != " ") or '"' in line
    if not parts:
        return []
    patterns = [pattern for part in (*parts, line[start:]) for pattern in _read_line(part)]
    return patterns if is_clear else _both(patterns, line)


def _both(patterns: list[str], name: str) -> list[str]:
    """Returns the patterns, and `name` too if they do not match the path that it spells."""
    patterns = list(filter(None, patterns))
    is_lost = patterns and name.isprintable() and not matcher(patterns)(name.strip("/"))
    return [*patterns, name] if is_lost else patterns


def _gaps(line: str) -> list[tuple[str, str, str]]:
    """Each place where a pattern may end: the text before, the separator, and the text after."""
    found = (match for match in SEPARATOR.finditer(line) if match[1])
    return [(line[: one.start()], one[1], line[one.end() :]) for one in found]


def _signs_of_a_boundary(before: str, after: str) -> int:
    return bool(ENDS_A_PATTERN.search(before)) + bool(STARTS_A_PATTERN.match(after))
