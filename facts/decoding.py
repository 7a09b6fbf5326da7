"""The one place that turns a user's file into text, whatever its encoding.

Hooks load this module, so the library is imported only for a file that needs it.
"""

import re
from codecs import BOM_UTF8

_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
# Among all that the library knows, a rare encoding often fits a short text by chance.
_LEGACY = [
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("koi8_r", "cp932", "euc_jp", "gb18030", "big5", "cp949"),
]
# This is a NUL character even in UTF-32. Nearly every image, archive and program has one.
_WIDE_NUL = b"\0\0\0\0"


def decode(data: bytes) -> str | None:
    """Returns the file's text without a byte order mark, or None if the file is binary."""
    if is_utf8(data):
        return data.decode("utf-8-sig")
    if b"\0" in data:
        return _wide_text(data)
    # Lines that are UTF-8 stay as they are and have no say. So one stray byte does not garble a
    # file, and an edit to its ASCII lines cannot change how a cited line is read.
    lines = data.removeprefix(BOM_UTF8).split(b"\n")
    others = dict.fromkeys(line for line in lines if not is_utf8(line))
    encoding = _encoding(b"\n".join(others), _LEGACY) or "cp1252"
    return "\n".join(one.decode(encoding if one in others else "utf-8", "replace") for one in lines)


def file_text(data: bytes) -> str | None:
    """Like `decode`, with every line ending made a line feed."""
    text = decode(data)
    return text and re.sub(r"\r\n?", "\n", text)


def as_utf8(data: bytes) -> bytes:
    """Like `decode`, for code that searches bytes. A binary file gives none."""
    return data.removeprefix(BOM_UTF8) if is_utf8(data) else (decode(data) or "").encode()


def is_utf8(data: bytes) -> bool:
    """Whether the bytes are text in UTF-8."""
    try:
        return b"\0" not in data and (data.isascii() or bool(data.decode()))
    except UnicodeDecodeError:
        return False


def _wide_text(data: bytes) -> str | None:
    """Returns the text of a file with NUL bytes, if it is UTF-16 or UTF-32."""
    if _WIDE_NUL in data or not (encoding := _encoding(data, _UNICODE)):
        return None
    text = data.decode(encoding, "replace")
    # Almost any bytes can be read as one long line of Chinese in UTF-16.
    is_misread = encoding.endswith(("le", "be")) and "\n" not in text
    return None if is_misread or "\0" in text else text.removeprefix("\ufeff")


def _encoding(data: bytes, among: list[str]) -> str | None:
    from charset_normalizer import from_bytes

    # By default the library takes text with many symbols, as code has, for noise.
    matches = from_bytes(data, cp_isolation=among, threshold=1)
    if (best := matches.best()) is None:
        return None
    # The library breaks a tie by the alphabet, and Western European is by far the most common.
    tied = (one for one in matches if (one.chaos, one.coherence) == (best.chaos, best.coherence))
    return "cp1252" if any("cp1252" in one.could_be_from_charset for one in tied) else best.encoding
