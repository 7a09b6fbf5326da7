"""Validates and chunks the text of a space. Error messages never quote that text."""

import re
import textwrap
from contextlib import suppress
from typing import IO
from urllib.parse import urlsplit

from facts.decoding import decode
from facts.drafts import clean_text
from facts.search import semantics
from memoryportal.code_search.chunking import PASSAGE_LENGTH, text_chunks
from memoryportal.code_search.vectors import recipe, stored_vector
from memoryportal.spaces import limits
from memoryportal.spaces.models import SourcePassage
from policies.errors import Invalid, TooLarge


def clean_line(field: str, text: str, length: int, *, required: bool = True) -> str:
    return clean_text(field, " ".join(text.split()), length, required=required)


def clean_body(field: str, text: str, length: int, *, required: bool = True) -> str:
    plain = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    return clean_text(field, plain, length, required=required)


def clean_link(link: str) -> str:
    """Require a plain http or https URL. The portal shows it, and never fetches it."""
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
    if (text := decode(data)) is None:
        raise Invalid("file: this is a binary file. Save it as text or Markdown.", field="file")
    return text


def passages_of(title: str, text: str) -> list[SourcePassage]:
    """Split and embed the text. This is slow, so call it before opening a transaction."""
    # Prose may have a chapter on one line, which in a file of code would be taken for data.
    lines = (part for line in text.split("\n") for part in _wrapped(line))
    found = text_chunks("\n".join(lines))
    made_by = recipe(with_model=semantics.embedder() is not None)
    return [
        SourcePassage(text=chunk.text, vector=stored_vector(title, chunk.text), recipe=made_by)
        for chunk in found
    ]


def _wrapped(line: str) -> list[str]:
    width = PASSAGE_LENGTH // 2
    return textwrap.wrap(line, width, break_on_hyphens=False) if len(line) > width else [line]
