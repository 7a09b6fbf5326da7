"""Text on its way into a space. No refusal repeats it."""

import re
import textwrap
from contextlib import suppress
from typing import IO
from urllib.parse import urlsplit

from facts import semantics
from facts.drafts import clean_text
from memoryportal.context.chunking import PASSAGE_LENGTH, text_chunks
from memoryportal.context.index.recipes import recipe, stored_vector
from memoryportal.context.models.spaces import SourcePassage
from memoryportal.context.spaces import limits
from policies.errors import Invalid, TooLarge


def clean_line(field: str, text: str, length: int, *, required: bool = True) -> str:
    return clean_text(field, " ".join(text.split()), length, required=required)


def clean_body(field: str, text: str, length: int, *, required: bool = True) -> str:
    plain = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    return clean_text(field, plain, length, required=required)


def clean_link(link: str) -> str:
    """It is only ever shown, never fetched."""
    link = clean_text("link", link, limits.LINK_LENGTH)
    with suppress(ValueError):
        parts = urlsplit(link)
        is_plain = link.isprintable() and " " not in link and "@" not in parts.netloc
        if is_plain and parts.scheme in ("http", "https") and parts.hostname:
            return link
    raise Invalid("link: give an http or https address, with no space or login.", field="link")


def read_upload(file: IO[bytes] | None) -> str:
    data = file.read(limits.UPLOAD_BYTES + 1) if file else b""
    if len(data) > limits.UPLOAD_BYTES:
        detail = f"file: at most {limits.TEXT_LENGTH:,} characters. Split it into several."
        raise TooLarge(detail, field="file")
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return data.decode()
    raise Invalid(
        "file: this is not UTF-8 text. It is binary, or saved as UTF-16 or in another encoding. "
        "Save it as text or Markdown in UTF-8.",
        field="file",
    )


def passages_of(title: str, text: str) -> list[SourcePassage]:
    """Cut and embedded, which takes time: call it before the transaction opens."""
    # Prose may have a chapter on one line, which in a file of code would be taken for data.
    lines = (part for line in text.split("\n") for part in _folded(line))
    found = text_chunks("\n".join(lines))
    made_by = recipe(with_model=semantics.embedder() is not None)
    return [
        SourcePassage(text=chunk.text, vector=stored_vector(title, chunk.text), recipe=made_by)
        for chunk in found
    ]


def _folded(line: str) -> list[str]:
    width = PASSAGE_LENGTH // 2
    return textwrap.wrap(line, width, break_on_hyphens=False) if len(line) > width else [line]
