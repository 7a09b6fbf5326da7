"""Find credentials in text, so that none is stored. Nothing here uses the network."""

import re
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

REDACTED = "[redacted]"


class _Secret(NamedTuple):
    start: int
    end: int
    kind: str


# Kinds that the scanner misses, or finds only beside their other half.
_SHAPES = {
    "private key": re.compile(
        # The end is optional, because a citation can cut a key short.
        r"(?P<value>-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:[\s\"'+,#*>]|\\[rn]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,80})*+"
        r"[A-Za-z0-9+/]{20}(?:[A-Za-z0-9+/=\\\"',]|\s*\n\s*| (?=\S{20}|-----))*+"
        r"(?:-----END [A-Z0-9 ]{0,40}-----)?)"
    ),
    "AWS access key": re.compile(r"(?P<value>(?:AKIA|ASIA)[A-Z0-9]{16})(?![A-Za-z0-9])"),
}
_NAME = r"(?:pass(?:word|wd|phrase)|[_.]pass|pwd|secret|token|(?:api|access|secret|private|signing|encryption)[_ -]?key)"
_SETTINGS = {
    "password in a URL": re.compile(r"://[^\s:/@]{0,100}+:(?P<value>[^\s/@\"'`]{3,200}+)@[\w\[]"),
    "authorization header": re.compile(r"(?i:bearer) +(?P<value>[\w.~+/-]{16,}+=*)"),
    "password or key": re.compile(
        rf"(?i:{_NAME})[\"'`\]]{{0,2}}(?:[ \t]{{0,40}}(?::=|=>|[=:])[ \t]{{0,40}}| is:? )"
        r"b?(?P<quote>[\"'`]?)(?P<value>[^\s\"'`]{6,500}+)(?P=quote)"
    ),
}
_PLACEHOLDER = re.compile(
    r"(?i)^[$%<\[{(/~]|[<{]|\$\(|%[s(]|\.\.\.|…|\*\*\*|xxx|your|example|change.?(?:me|this|it)"
    r"|placeholder|redacted|dummy|fake|sample|^test|^(?:my.?)?(?:pass(?:word|wd)?|pwd|secret|token)$"
)
_CODE = re.compile(r"[(\[]|^[A-Za-z_]\w*(?:(?:\.|::|->)[A-Za-z_]\w*)+$|://")
_WORDS = re.compile(r"(?i)(?:[a-z]+\d{0,3}|\d{1,4})(?:[-_./:]+(?:[a-z]+\d{0,3}|\d{1,4}))+")
_ALGORITHM = re.compile(r"(?i)(?:argon2|pbkdf2|sha\d|base\d|[ehr]s\d{3}|aes\d|uuid|ed25519|u?int\d)")
_NON_ASCII = re.compile(r"[^\x01-\x7f]")
_SPELLINGS = {
    word.lower(): word
    for word in "API AWS GCP GitHub GitLab ID JWT npm OAuth OpenAI PyPI URI URL".split()
} | {"pat": "token", "generic": ""}

_loading = threading.Lock()
_scanner: "Scanner | None" = None


def find_secret(text: str) -> str | None:
    """The kind of a secret in the text, such as "GitHub token". Never its value."""
    return next((secret.kind for secret in _secrets(text)), None)


def redact(text: str) -> str:
    """The text with each secret replaced by a marker. Line numbers do not move."""
    pieces, position = [], 0
    for start, end, _ in sorted(_secrets(text)):
        if start >= position:
            pieces += [text[position:start], REDACTED]
        pieces.append("\n" * text.count("\n", max(start, position), end))
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def load_scanner() -> "Scanner":
    """Compile the rules, once. It takes seconds, so a server calls this as it starts."""
    global _scanner
    with _loading:
        if _scanner is None:
            from kingfisher_sdk import Scanner

            _scanner = Scanner()
        return _scanner


def _secrets(text: str) -> Iterator[_Secret]:
    for kind, shape in _SHAPES.items():
        yield from (_Secret(*match.span("value"), kind) for match in shape.finditer(text))
    yield from _scanned(text)
    for kind, setting in _SETTINGS.items():
        for match in setting.finditer(text):
            if _is_real(match):
                yield _Secret(*match.span("value"), kind)


def _scanned(text: str) -> Iterator[_Secret]:
    # One blank for each character makes the scanner's byte offsets those of the text.
    for finding in load_scanner().scan(_NON_ASCII.sub(" ", text)):
        if finding.visible:
            where = finding.location
            yield _Secret(where["start_offset"], where["end_offset"], _kind(finding.rule_id))


def _kind(rule_id: str) -> str:
    name = re.sub(r"^\w+\.(?:secrets/)?|\.\d+$", "", rule_id)
    first, *rest = (word for word in name.split("-") if word != "generic")
    words = [_SPELLINGS.get(first, first.capitalize()), *(_SPELLINGS.get(w, w) for w in rest)]
    return " ".join(words)


def _is_real(match: re.Match[str]) -> bool:
    value = match["value"].rstrip(".,;)")
    if _PLACEHOLDER.search(value) or _ALGORITHM.match(value) or _WORDS.fullmatch(value):
        return False
    if not match.groupdict().get("quote") and _CODE.search(value):
        return False
    return any(map(str.isdigit, value)) and any(map(str.isalpha, value))
