"""Decide which texts say exactly the same, and so can be merged without asking anyone."""

import re
import unicodedata

# Only these first words are lowercased: `Client is exported` and `client is exported` differ.
_OPENER = re.compile(
    r"(?:A|All|Always|An|Avoid|Do|Don't|Each|Every|Keep|Never|No|Only|Prefer|The|This|Use|We)"
    r"(?= (?!is |are ))"
)
# A stop that stands alone or among symbols is part of a command: `git add .`, `go test ./...`.
_FULL_STOP = re.compile(r"(?<=[\w`)%])[.。]\Z")
_CODE_SPAN = re.compile(r"(?<!`)`([^`\s]+(?: [^`\s]+)*)`(?!`)")
_SPACING = re.compile(r"""(?P<literal>`[^`]*`|"[^"]*"|'\s+'|\n[ \t]+)|\s+""")


def duplicate_key(text: str) -> str:
    """A key that two texts share only if they differ in nothing but typography.

    Ignored: Unicode composition, spacing between words, the closing full stop, backticks around
    code, and the capital of a common first word. Case, symbols, commas and endings all count.
    """
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").lstrip("\ufeff").strip()
    text = _FULL_STOP.sub("", text)
    text = _SPACING.sub(lambda match: match["literal"] or " ", text)
    text = _without_backticks(text)
    return text[0].lower() + text[1:] if _OPENER.match(text) else text


def loose_key(text: str) -> str:
    """Like `duplicate_key`, but letter case and the punctuation around words are ignored too.

    That is too loose for merging. It tells that an admin has already decided about a sentence.
    """
    words = duplicate_key(text).casefold().split()
    return " ".join(word.rstrip(".,;:!?。！").strip("\"'`“”‘’") or word for word in words)


def _without_backticks(text: str) -> str:
    """Remove backticks, unless the same words also occur bare, as in: write `true`, not true."""
    prose = _CODE_SPAN.sub(" ", text)

    def unwrap(span: re.Match[str]) -> str:
        also_bare = re.search(rf"(?<!\w){re.escape(span[1])}(?!\w)", prose)
        return span[0] if also_bare else span[1]

    return _CODE_SPAN.sub(unwrap, text)
