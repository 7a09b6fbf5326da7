"""The MCP servers that a tree's configuration declares. None is started or contacted.

Only the name, the program and the host are reported. Everything else can contain a secret:
headers, environment, arguments, and a URL's credentials, path and query.
"""

import json
import re
import tomllib
from typing import NamedTuple

from facts.citations.trees import Tree
from facts.decoding import decode
from facts.delivery.text import inert
from facts.secrets import redact
from facts.types import Json

FILES = (
    ".mcp.json",
    ".github/mcp.json",
    ".vscode/mcp.json",
    ".cursor/mcp.json",
    ".gemini/settings.json",
    ".codex/config.toml",
)
SECTIONS = ("mcpServers", "servers", "mcp_servers")
SHOWN_LENGTH = 100

# Editors allow comments and closing commas. Strings are matched first, so that they are kept.
_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_CLOSING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")
_ORIGIN = re.compile(r"(https?://)(?:.*@)?([\w.-]+|\[[\da-f:]+\])(:\d+)?(?:[/?#]|$)", re.I)


class DeclaredServers(NamedTuple):
    servers: list[Json]
    problems: list[Json]


def declared_servers(tree: Tree) -> DeclaredServers:
    found = DeclaredServers([], [])
    for path, data in tree.read_many(FILES):
        try:
            found.servers.extend(_servers(path, decode(data) or ""))
        except (ValueError, RecursionError):
            # Not the parser's words, which may quote the file.
            detail = "It cannot be read as MCP configuration. Check its syntax."
            found.problems.append({"path": path, "detail": detail})
    return found


def _servers(path: str, text: str) -> list[Json]:
    if path.endswith(".toml"):
        document = tomllib.loads(text)
    else:
        document = json.loads(_CLOSING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)).strip() or "{}")
    entries = [
        entry for name in SECTIONS for entry in _mapping(_mapping(document).get(name, {})).items()
    ]
    return [{"path": path, "name": _shown(name), **_target(_mapping(one))} for name, one in entries]


def _mapping(value: object) -> Json:
    if not isinstance(value, dict):
        raise ValueError
    return value


def _target(server: Json) -> Json:
    if url := server.get("url") or server.get("httpUrl"):
        origin = _ORIGIN.match(str(url))
        # After an @ past the host, there is no telling a host from a part of a password or query.
        is_plain = origin and not re.match(r"https?://[^/?#]*[/?#].*@", str(url), re.I)
        host = "".join(origin.groups("")) if origin and is_plain else ""
        return {"transport": "http", "target": _shown(host)}
    command = server.get("command")
    word = next(iter(command.split()), "") if isinstance(command, str) else ""
    return {
        "transport": "stdio",
        "target": "" if "=" in word else _shown(re.split(r"[/\\]", word)[-1]),
    }


def _shown(text: str) -> str:
    return redact(inert(text))[:SHOWN_LENGTH]
