"""Changes one value in TOML text, and leaves every other line as it is.

TOML lets one table be spread over the file, as in `mcp_servers.a.command = "a"`. tomlkit then puts
a new table in between, which moves the keys after it into that table. So the text is cut into
statements, and only those that hold the value are touched.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import tomli
import tomlkit

KeyPath = tuple[str, ...]


class _Statement(NamedTuple):
    """A header, a key with its value, or (with an empty path) a blank line or a comment."""

    text: str
    path: KeyPath = ()
    # The path of the header that it stands under. A header's is its own.
    table: KeyPath = ()


def parse(text: str) -> dict[str, Any]:
    """Floats stay text, so that a document with `nan` equals itself."""
    return tomli.loads(text, parse_float=str)


def with_value(text: str, path: KeyPath, value: object) -> str:
    """The text with the value at `path` set, or removed if it is None."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if text and not text.endswith("\n"):
        return with_value(text + newline, path, value).removesuffix(newline)
    statements = list(_statements(text))
    lines = [one.text for one in statements]
    for at, one in enumerate(statements):
        if one.path != one.table and one.path and path[: len(one.path)] == one.path:
            key = path[len(one.table) :]
            if one.path != path:
                lines[at] = _with_inline_value(one.text, key, value)
            else:
                lines[at] = "" if value is None else _assignment(key, value) + newline
            return "".join(lines)
    if value is None:
        for at, one in enumerate(statements):
            if one.path[: len(path)] == path:
                lines[at] = ""
                if one.path == one.table and at and not lines[at - 1].strip():
                    lines[at - 1] = ""
        return "".join(lines)
    table, items = (path, value) if isinstance(value, Mapping) else (path[:-1], {path[-1]: value})
    for at, one in reversed(list(enumerate(statements))):
        if one.path and one.path[: len(table)] == table and len(one.table) <= len(table):
            lines.insert(at + 1, _assignment(path[len(one.table) :], value) + newline)
            return "".join(lines)
    block = [f"[{_key(table)}]", *(_assignment((name,), item) for name, item in items.items())]
    if text:
        text += newline
    return text + "".join(line + newline for line in block)


def _statements(text: str) -> Iterator[_Statement]:
    table: KeyPath = ()
    pending = ""
    for line in text.split("\n")[:-1]:
        pending += f"{line}\n"
        try:
            parsed = parse(pending)
        except ValueError:
            continue  # a string or a list that goes on in the next line
        if not parsed:
            yield _Statement(pending)
        elif pending.lstrip().startswith("["):
            table = _only_path(parsed)
            yield _Statement(pending, table, table)
        else:
            yield _Statement(pending, table + _assigned_key(pending), table)
        pending = ""


def _only_path(value: object) -> KeyPath:
    if not isinstance(value, dict) or not value:
        return ()
    ((name, inner),) = value.items()
    return (name, *_only_path(inner))


def _assigned_key(statement: str) -> KeyPath:
    """The key ends at the first equals sign that is not inside its quotes."""
    for end in (at for at, character in enumerate(statement) if character == "="):
        with suppress(ValueError):
            return _only_path(parse(f"{statement[:end]}= 0"))
    return ()


def _with_inline_value(statement: str, key: KeyPath, value: object) -> str:
    """Edit inside `name = {...}`. An added entry goes first, where it can be cut out exactly."""
    head, brace, rest = statement.partition("{")
    inner = key[len(_assigned_key(statement)) :]
    table: Any = parse(statement)
    for name in key[:-1]:
        table = table[name]
    if len(inner) == 1 and key[-1] not in table:
        return head + brace + _assignment(inner, value) + ("," if table else "") + rest
    if value is None and rest.startswith(entry := _assignment(inner, table[key[-1]])):
        return head + brace + rest.removeprefix(entry).removeprefix(",")
    table = document = tomlkit.parse(statement)
    for name in key[:-1]:
        table = table[name]
    if value is None:
        del table[key[-1]]
    else:
        table[key[-1]] = value
    return tomlkit.dumps(document)


def _key(path: KeyPath) -> str:
    return ".".join(tomlkit.key(name).as_string() for name in path)


def _assignment(key: KeyPath, value: Any) -> str:
    if not isinstance(value, Mapping):
        return f"{_key(key)} = {tomlkit.item(value).as_string()}"
    items = ", ".join(_assignment((name,), item) for name, item in value.items())
    return f"{_key(key)} = {{{items}}}"
