"""The entries that make each agent run this program. None of them holds a token."""

import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from memoryportal.client import Json
from memoryportal.client.connection import CA_VARIABLES

SERVER = "memoryportal"
# Only a backstop: the hook gives up by itself long before.
TIMEOUT_SECONDS = 30
Program = Sequence[str]

# For each agent: its name for an event, ours, and the tools that the event is limited to.
HOOKS = {
    "copilot": [
        ("sessionStart", "session-start", ""),
        ("userPromptSubmitted", "prompt", ""),
        # Every tool: the first call after a compaction brings the briefing back.
        ("postToolUse", "post-tool", ""),
        ("preCompact", "pre-compact", ""),
    ],
    "claude": [
        ("SessionStart", "session-start", ""),
        ("UserPromptSubmit", "prompt", ""),
        ("PostToolUse", "post-tool", "Edit|MultiEdit|Write|NotebookEdit"),
        ("PostCompact", "post-compact", ""),
    ],
    "codex": [
        ("SessionStart", "session-start", ""),
        ("UserPromptSubmit", "prompt", ""),
        # Every tool: it also applies patches through its shell.
        ("PostToolUse", "post-tool", ""),
    ],
    "gemini": [
        ("SessionStart", "session-start", ""),
        ("BeforeAgent", "prompt", ""),
        ("AfterTool", "post-tool", "write_file|replace"),
    ],
    "cursor": [("sessionStart", "session-start", "")],
}
# Codex starts an MCP server with only the variables that are named.
PASSED_ON = [
    *("MEMORYPORTAL_URL", "MEMORYPORTAL_TOKEN", "XDG_CONFIG_HOME", "SSL_CERT_FILE", *CA_VARIABLES),
    *("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy"),
]


def this_program() -> Program:
    """By its full path, since an agent's PATH may lack a virtual environment."""
    script = Path(sys.argv[0]).absolute()
    if script.stem == "memoryportal" and script.is_file():
        return [script.as_posix()]
    # Without -P, Python would import from whichever repository the agent works in.
    return [Path(sys.executable).as_posix(), "-P", "-m", "memoryportal"]


def hooks(agent: str, program: Program) -> dict[str, list[Json]]:
    return {
        theirs: [_hook(agent, [*program, "hook", "--agent", agent, ours], tools)]
        for theirs, ours, tools in HOOKS[agent]
    }


def server(agent: str, program: Program) -> Json:
    extras: dict[str, Json] = {
        "copilot": {"type": "local", "tools": ["*"]},
        "claude": {"type": "stdio"},
        "vscode": {"type": "stdio"},
        "codex": {
            "env_vars": PASSED_ON,
            "default_tools_approval_mode": "approve",
            "startup_timeout_sec": 120,
        },
    }
    command = {"command": program[0], "args": [*program[1:], "mcp", "--agent", agent]}
    return command | extras.get(agent, {})


def is_ours(hook: object) -> bool:
    """Whether `connect` wrote a hook. A command that a user has built around ours is theirs."""
    command = hook.get("command") or hook.get("bash") if isinstance(hook, dict) else None
    with suppress(ValueError):
        match shlex.split(str(command)):
            case [program, "hook", "--agent", _, _]:
                return Path(program).stem == "memoryportal"
            case [_, "-P", "-m", "memoryportal", "hook", "--agent", _, _]:
                return True
    return False


def _hook(agent: str, words: Sequence[str], tools: str) -> Json:
    command = shlex.join(words)
    if agent == "cursor":
        return {"command": command}
    if agent == "copilot":
        quoted = " ".join("'" + word.replace("'", "''") + "'" for word in words)
        shells = {"bash": command, "powershell": f"& {quoted}"}
        return {"type": "command", **shells, "timeoutSec": TIMEOUT_SECONDS}
    timeout = TIMEOUT_SECONDS * (1000 if agent == "gemini" else 1)
    group = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
    return {"matcher": tools, **group} if tools else group
