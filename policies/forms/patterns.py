"""Exclusion patterns in a text area: one a line, or a pasted YAML list."""

import json
import re
from collections.abc import Collection
from typing import Any

import yaml
from django import forms

from policies.globs import MAX_PATTERN_LENGTH, InvalidPattern
from policies.policy_fields import MAX_EXCLUDED_PATHS
from policies.typed_patterns import COMMENT, read_typed

MAX_TEXT_LENGTH = MAX_EXCLUDED_PATHS * MAX_PATTERN_LENGTH
QUOTES = ('"', "'")


class PatternsField(forms.Field):
    widget = forms.Textarea({"rows": 4, "class": "font-monospace", "spellcheck": "false"})

    def __init__(self, *, saved: Collection[str] = (), **options: Any) -> None:
        super().__init__(**options)
        self.saved = saved

    def prepare_value(self, value: str | list[str] | None) -> str | None:
        return "\n".join(map(_as_line, value)) if isinstance(value, list) else value

    def to_python(self, value: Any) -> list[str]:
        if isinstance(value, list):
            return value
        try:
            return read_typed(read_patterns(value or ""), self.saved)
        except InvalidPattern as error:
            raise forms.ValidationError(str(error)) from error


def read_patterns(text: str) -> list[str]:
    if len(text) > MAX_TEXT_LENGTH:
        raise InvalidPattern(f"The list has at most {MAX_TEXT_LENGTH:,} characters.")
    lines = [line.strip() for line in text.removeprefix("\ufeff").splitlines()]
    lines = [line for line in lines if line not in ("", "---") and not COMMENT.match(line)]
    if len(lines) > MAX_EXCLUDED_PATHS:
        raise InvalidPattern(f"A level has at most {MAX_EXCLUDED_PATHS} patterns.")
    if re.match(r"""\[\s*["'\]]""", joined := "\n".join(one for one in lines if one[0] != "#")):
        return _yaml_strings(joined)
    # Line by line, since people write `- *.pem`, which is not YAML.
    return [pattern for line in lines for pattern in _read_line(line)]


def _read_line(line: str) -> list[str]:
    if re.match(r"[^#]*:(\s+#.*)?$", line):
        raise InvalidPattern(
            f"{line} heads a YAML mapping. Paste only the list under it, on the policy page of "
            "the repository or organization that it is meant for."
        )
    item = re.sub(r"^-(\s+|$)", "", line)
    if item.startswith(QUOTES):
        return _yaml_strings(f"[{item}\n]")
    return [item]


def _yaml_strings(text: str) -> list[str]:
    try:
        items = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        items = None
    if isinstance(items, list) and all(isinstance(item, str) for item in items):
        return items
    raise InvalidPattern(
        f"{text[:60].strip()}: check its quotes and brackets, or put one pattern a line."
    )


def _as_line(pattern: str) -> str:
    """The pattern, quoted if it would otherwise be read back as a comment or as YAML."""
    is_plain = re.fullmatch(r"""[^-#"'`\[].*(?<!:)""", pattern) and pattern.isprintable()
    return pattern if is_plain else json.dumps(pattern, ensure_ascii=False)
