"""Edits an agent's configuration file, keeping its other entries, indentation and line endings."""

import json
import stat
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

from memoryportal.client.files import replace_file
from memoryportal.client.setup import json_text, toml_text
from policies.errors import Invalid

Table = MutableMapping[str, Any]


class ConfigFile:
    """A JSON file, or a TOML file if its suffix says so. Edit `content`, then call `save`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._data = path.read_bytes() if path.exists() else b""
        try:
            self._text = self._data.decode("utf-8-sig")
            self.content = self._parsed(self._text)
        except UnicodeDecodeError:
            raise self.unusable("it is not saved as UTF-8") from None
        except (ValueError, RecursionError) as error:
            raise self.unusable(str(error)) from None
        self._original = deepcopy(self.content)

    @property
    def is_changed(self) -> bool:
        return self.content != self._original

    @property
    def action(self) -> str:
        if not self.is_changed:
            return "keep"
        is_empty = self._rendered().strip() in ("", "{}")
        if not self.path.exists():
            return "create"
        return "remove" if is_empty and not self.path.is_symlink() else "update"

    def save(self) -> None:
        if self.action == "remove":
            self.path.unlink()
        elif self.is_changed:
            encoding = "utf-8-sig" if self._data.startswith(BOM_UTF8) else "utf-8"
            # Half a surrogate pair, which JSON may hold, is written as its JSON escape.
            data = self._rendered().encode(encoding, errors="backslashreplace")
            mode = stat.S_IMODE(self.path.stat().st_mode) if self.path.exists() else 0o600
            replace_file(self.path, data, mode)

    def unusable(self, cause: str) -> Invalid:
        detail = f"Cannot edit {self.path} ({cause}), so nothing was changed. Mend it, and repeat."
        return Invalid(detail, code="bad_configuration")

    def _parsed(self, text: str) -> Table:
        if self.path.suffix == ".toml":
            return toml_text.parse(text)
        content = json.loads(text.strip() or "{}")
        if not isinstance(content, dict):
            raise ValueError("it holds no JSON object")
        return content

    def _rendered(self) -> str:
        """The new text. It is parsed again, and refused unless it says just what `content` does."""
        with suppress(ValueError, LookupError, TypeError):
            text = self._edited()
            if not any(_differences(self._parsed(text), self.content)):
                return text
        raise self.unusable("its layout could not be changed without harm to your settings")

    def _edited(self) -> str:
        if self.path.suffix != ".toml":
            return json_text.with_content(self._text, self.content)
        text = self._text
        for path, value in _differences(self._original, self.content):
            text = toml_text.with_value(text, path, value)
        return text


def _differences(
    old: Mapping[str, Any], new: Mapping[str, Any], path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], object]]:
    """Each changed key with its new value, or None. An empty section counts as an absent one."""
    absent: object = None if path else {}
    for name in dict.fromkeys([*old, *new]):
        before, after = old.get(name, absent), new.get(name, absent)
        if isinstance(before, dict) and isinstance(after, dict):
            yield from _differences(before, after, (*path, name))
        elif before != after:
            yield (*path, name), new.get(name)
