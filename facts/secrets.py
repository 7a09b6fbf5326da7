"""Find credentials in text, so that none is stored. Nothing here uses the network."""

import re
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

REDACTED = "[redacted]"


class _Secret(NamedTuple):
    start: int
    end: int
    kind: str


# Kinds that the scanner misses, or finds only in pairs, such as a key id with its secret.
_SHAPES = {
    "private key": re.compile(
        # The end is optional, because a citation can cut a key short.
        r"(?P<value>-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:[\s\"'+,#*>]|\\[rn]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,80})*+"
        r"[A-Za-z0-9+/]{20}(?:[A-Za-z0-9+/=\\\"',]|\s*\n\s*| (?=\S{20}|-----))*+"
        r"(?:-----END [A-Z0-9 ]{0,40}-----)?)"
    ),
    "Memory Portal token": re.compile(r"(?P<value>mpt_[0-9a-f]{48})"),
    # An installation token, `ghs_APPID_JWT`. The scanner knows only those of 40 characters.
    "GitHub token": re.compile(
        r"(?P<value>ghs_(?:\d+_|(?:[\w.]{1,40}?_)?ey)[\w.-]{36,})", re.ASCII
    ),
    "AWS access key": re.compile(r"(?P<value>(?:AKIA|ASIA)[A-Z0-9]{16})(?![A-Za-z0-9])"),
}
_URL_PASSWORD = re.compile(r"://(?P<user>[^\s:/@]{0,100}+):(?P<value>[^\s/@\"`]{3,200}+)@[\w\[]")
_ASSIGNED = (
    r"[\"'`\]]{0,2}(?:[ \t]{0,40}(?::=|=>|[=:])[ \t]{0,40}| is:? |(?<=--password) )"
    r"b?(?P<quote>[\"'`]?)(?P<value>[^\s\"'`]{%d,500}+)(?P=quote)"
)
_SETTINGS = {
    "password": re.compile(r"(?i:pass(?:word|wd|phrase)|_pass|pwd)" + _ASSIGNED % 6),
    "key or token": re.compile(
        r"(?i:secret|token|(?:api|access|secret|private|signing|encryption)[_ -]?key)"
        + _ASSIGNED % 12
    ),
    "authorization header": re.compile(
        r"(?i:bearer|authorization\W{1,4}(?:basic|token)) (?P<quote>)(?P<value>[\w.~+/-]{16,}+=*)"
    ),
}

_PLACEHOLDER = re.compile(
    r"(?i)^(?:\$[a-z_]\w*$|%\w+%$|[/~\[]|test)|<.*>|\{.*\}|\$[({]|\{\{|%s|%\(|\.\.\.|…|\*\*\*|xxx"
    r"|your|example|change.?(?:me|this|it)|placeholder|redacted|dummy|fake|sample"
    r"|^(?:(?:my|db|passwd|pass|word|pwd|secret|token)[\W_]?)++(?:1|123)?$"
)
_CODE = re.compile(r"^[\w.:&*!]*[(\[<]|^\$?[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)+$|://")
_WORD = r"(?:[a-z]++\d{0,3}+|\d{1,4}+)"
_NAME_OR_PATH = re.compile(rf"(?i){_WORD}(?:[-_./:,]++{_WORD})++")
_ALGORITHM_OR_TYPE = re.compile(
    r"(?i)(?:argon2|pbkdf2|sha-?\d|base\d|[ehr]s\d{3}|aes\d|uuid|ed25519|u?int\d|password\d)"
)
# A string in quotes, or a run of ASCII without spaces, quotes, brackets and separators.
_PIECE = re.compile(r""""[^"\n]*"|'[^'\n]*'|`[^`\n]*`|[^\s"'`()\[\]{}<>,;=\x7f-\U0010ffff]+""")
# What is too short or too regular to be a credential: 3000, "v2.2.0", "EUR", self.maxRetries.
_HARMLESS = re.compile(
    r"\W*+(?:\w{0,4}|v?\d[\d._-]{0,9}[a-z]{0,3})\W*+"
    r"|[\"'`][A-Za-z]{0,7}[\"'`]"
    r"|(?![\"'`]|.{33})[\W_]*+(?:(?:[A-Z]?[a-z]{2,14}+|[A-Z]{2,14}+)"
    r"(?:[_./]++|::|(?<=[a-z])(?=[A-Z][a-z]{2})|\W*+$))++"
)
_NON_ASCII = re.compile(r"[^\x01-\x7f]")
_SPELLINGS = {
    word.lower(): word
    for word in ("API", "AWS", "GCP", "GitHub", "GitLab", "ID", "JWT", "OAuth", "OpenAI", "PyPI")
} | {"pat": "token"}

_loading = threading.Lock()
_scanner: "Scanner | None" = None


def find_secret(text: str) -> str | None:
    """The kind of a secret in the text, such as "GitHub token". Never its value."""
    return next((secret.kind for secret in _secrets(text)), None)


def redact(text: str, *, known: str | None = None) -> str:
    """The text with each secret replaced by a marker. Line numbers do not move.

    `known` is for hooks, which cannot wait for the scanner to load. It is text that has passed the
    scanner before. Of what is new beside it, only names, short words and short numbers are kept.
    """
    pieces, position = [], 0
    for start, end, _ in sorted(_secrets(text, known)):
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


def _secrets(text: str, known: str | None = None) -> Iterator[_Secret]:
    for kind, shape in _SHAPES.items():
        yield from (_Secret(*match.span("value"), kind) for match in shape.finditer(text))
    yield from _scanned(text) if known is None else _new_literals(text, known)
    for match in _URL_PASSWORD.finditer(text):
        # `postgres:postgres` and the like are the defaults of local containers.
        if match["value"] != match["user"] and not _PLACEHOLDER.search(unquote(match["value"])):
            yield _Secret(*match.span("value"), "password in a URL")
    for kind, setting in _SETTINGS.items():
        for match in setting.finditer(text):
            if _is_real(match["value"], quoted=bool(match["quote"])):
                yield _Secret(*match.span("value"), kind)


def _new_literals(text: str, known: str) -> Iterator[_Secret]:
    seen = set(_PIECE.findall(known))
    for match in _PIECE.finditer(text):
        if match[0] not in seen and not _HARMLESS.fullmatch(match[0]):
            yield _Secret(*match.span(), "key or token")


def _scanned(text: str) -> Iterator[_Secret]:
    # Replace each non-ASCII character by a space, so that byte offsets equal character offsets.
    for finding in load_scanner().scan(_NON_ASCII.sub(" ", text)):
        # The scanner's rule for URLs takes `user:pass@host` for real; ours replaces it.
        if finding.visible and not finding.rule_id.endswith("generic-credential-uri"):
            where = finding.location
            yield _Secret(where["start_offset"], where["end_offset"], _kind(finding.rule_id))


def _kind(rule_id: str) -> str:
    name = re.sub(r"^\w+\.(?:secrets/)?|\.\d+$", "", rule_id)
    first, *rest = name.split("-")
    words = [_SPELLINGS.get(first, first.capitalize()), *(_SPELLINGS.get(w, w) for w in rest)]
    return " ".join(words)


def _is_real(value: str, *, quoted: bool) -> bool:
    """Whether a setting's value is a credential, and not code, a name, a word or a placeholder."""
    bare = value if quoted else value.partition(";")[0].rstrip(".,)")
    if _PLACEHOLDER.search(value) or _ALGORITHM_OR_TYPE.match(bare):
        return False
    if _NAME_OR_PATH.fullmatch(bare) and not (quoted and re.fullmatch(r"[^_./:]+-\d+", bare)):
        return False
    if not quoted and _CODE.search(bare):
        return False
    if quoted and re.fullmatch(r"[a-z]{20,}|.*[A-Za-z][!@#$%^&*]+[A-Za-z].*", bare):
        return True
    return bool(re.search("[0-9]", bare) and re.search("[A-Za-z]", bare))
