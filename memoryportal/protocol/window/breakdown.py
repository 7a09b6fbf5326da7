"""Adding up what an agent has in its window before the work starts."""

import posixpath
from collections.abc import Mapping

from facts.citations.trees import Tree
from facts.delivery import text
from facts.delivery.packing import Packed
from facts.instructions.files import InstructionFile, find_instructions
from facts.types import Json
from memoryportal.protocol.window.mcp_servers import declared_servers

DEFAULT_WINDOW = 128_000
MIN_WINDOW = 1_000
MAX_WINDOW = 10_000_000
COMPACTION_PERCENT = 80
LABELS = {
    "instructions": "Instruction files",
    "facts": "Facts",
    "preferences": "Preferences",
    "tools": "The portal's tools",
}
UNKNOWN = (
    "The agent's own system prompt and built-in tools",
    "The conversation, and the files and output that it reads",
    "Personal and organization instructions, and files under content exclusion",
    "The tools of other MCP servers",
)
NO_CODE = "Instruction files, since no code could be read"


def breakdown(
    path: str,
    surface: str,
    window: int,
    tree: Tree | None,
    memory: Packed,
    tools: list[Json],
    ignored: Mapping[str, bytes] | None = None,
) -> Json:
    """Count the tokens of instruction files, recalled `memory` and `tools`, against the window."""
    files = find_instructions(tree, ignored) if tree else []
    servers, problems = declared_servers(tree) if tree else ([], [])
    place = _with_folder_slash(path, tree)
    loaded = [file for file in files if file.applies(place, surface)]
    tokens = {
        "instructions": sum(file.tokens for file in loaded) if tree else None,
        **_memory_tokens(memory),
        "tools": sum(tool["tokens"] for tool in tools),
    }
    used = sum(filter(None, tokens.values()))
    return {
        "path": path,
        "surface": surface,
        "commit": tree.commit if tree else None,
        "window": window,
        "compacts_at": window * COMPACTION_PERCENT // 100,
        "used": used,
        "free": max(window - used, 0),
        "tokens": tokens,
        "instructions": [_described(file) for file in loaded],
        "other_instructions": [_described(file) for file in files if file not in loaded],
        "tools": tools,
        "mcp_servers": servers,
        "problems": [{"path": one.path, "detail": one.problem} for one in files if one.problem]
        + problems,
        "unknown": [*([] if tree else [NO_CODE]), *UNKNOWN],
    }


def tidy_path(path: str) -> str:
    plain = posixpath.normpath(path.replace("\\", "/")).strip("/")
    return "" if plain == "." else plain


def _with_folder_slash(path: str, tree: Tree | None) -> str:
    is_folder = path and tree and any(file.startswith(f"{path}/") for file in tree.paths())
    return f"{path}/" if is_folder else path


def _memory_tokens(memory: Packed) -> dict[str, int]:
    """Split the delivered tokens into facts and preferences. The wrapper counts with any facts."""
    whole = text.estimate_tokens(memory.text)
    lines = text.section(text.PREFERENCES_HEADING, list(map(text.line, memory.preferences)))
    preferences = text.estimate_tokens("\n".join(lines))
    if lines and not memory.all_facts:
        preferences = text.estimate_tokens(text.block(lines))
    return {"facts": whole - preferences, "preferences": preferences}


def _scope(file: InstructionFile) -> tuple[str, ...]:
    return (posixpath.join(file.folder, "**"),) if file.apply_to is None else file.apply_to


def _described(file: InstructionFile) -> Json:
    scopes = (one for source in (file, *file.importers) for one in _scope(source))
    return {
        "path": file.path,
        "tokens": file.tokens,
        "applies_to": list(dict.fromkeys(scopes)),
        "excluded_surfaces": list(file.excluded_surfaces),
    }
