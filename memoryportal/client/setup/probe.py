"""Tests an agent's connection, by running the commands in its configuration as the agent would."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from threading import Timer

from facts.programs import program_path
from facts.types import Json
from memoryportal.client.setup.agents import Agent
from memoryportal.protocol import agent_config
from memoryportal.protocol.tools import RECALL

TIMEOUT_SECONDS = 60
# Beside those that a server's entry names, Codex passes on only a few such as these.
_CODEX_DEFAULTS = ("HOME", "PATH", "LANG", "LC_ALL", "TMPDIR", "USER")
_GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "memoryportal-status", "version": "1"},
}
# A budget that no memory fits reaches the portal, and counts as no use of one.
_RECALL = {"name": RECALL.name, "arguments": {"budget": 1}}


def connection_problems(agent: Agent) -> list[str]:
    """What keeps this agent from memory, each with its fix. Empty if all works."""
    hooks, servers = (file.content for file in agent.files())
    again = f"Run `memoryportal connect {agent.name}` again."
    commands, problems = agent.hook_commands(), []
    if missing := [
        event for event, _, _ in agent_config.HOOKS[agent.name] if event not in commands
    ]:
        problems.append(f"It has no hook on {', '.join(missing)}. {again}")
    if commands and not _hook_starts(next(iter(commands.values()))):
        problems.append(f"Its hook's program does not start. {again}")
    if hooks.get("disableAllHooks") is True:
        problems.append("disableAllHooks is set in its settings. Remove it.")
    if agent.name == "codex" and "trusted_hash" not in str(servers.get("hooks")):
        problems.append("It skips its hooks until you trust them: start it, and run /hooks.")
    server = servers.get(agent.servers_key, {}).get(agent_config.SERVER, {})
    if server.get("enabled") is False:
        problems.append("Its MCP server has `enabled = false`. Remove that line.")
    elif "command" in server:
        try:
            problems += _recall_problems(server, _server_environment(agent, server))
        except (OSError, ValueError, LookupError, TypeError):
            problems.append(f"Its MCP server does not start. {again}")
    return problems


def _hook_starts(command: str) -> bool:
    """With --help, the hook proves its command line and briefs no session."""
    with suppress(OSError, subprocess.TimeoutExpired):
        shell = ["/bin/sh", "-c"]
        if sys.platform == "win32":
            shell = [program_path("powershell"), "-NoProfile", "-Command"]
            # A command that was quoted for Git Bash lacks only PowerShell's call operator.
            command = f"& {command.removeprefix('& ')}"
        done = subprocess.run(
            [*shell, f"{command} --help"], input=b"", capture_output=True, timeout=TIMEOUT_SECONDS
        )
        return done.returncode == 0
    return False


def _server_environment(agent: Agent, server: Json) -> dict[str, str]:
    env = dict(os.environ)
    if agent.name == "codex" and sys.platform != "win32":
        passed = (*_CODEX_DEFAULTS, *server.get("env_vars", ()))
        env = {name: value for name, value in env.items() if name in passed}
    return env | {name: os.path.expandvars(one) for name, one in server.get("env", {}).items()}


def _recall_problems(server: Json, env: dict[str, str]) -> list[str]:
    """Start the MCP server, recall through it, and return the error that a model would get."""
    command, pipe = [server["command"], *server.get("args", ())], subprocess.PIPE
    with subprocess.Popen(
        command, env=env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, encoding="utf-8"
    ) as process:

        def send(**message: object) -> Json:
            assert process.stdin and process.stdout
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())["result"] if "id" in message else {}

        (timer := Timer(TIMEOUT_SECONDS, process.kill)).start()
        try:
            send(id=1, method="initialize", params=_GREETING)
            send(method="notifications/initialized")
            result = send(id=2, method="tools/call", params=_RECALL)
        finally:
            timer.cancel()
            process.kill()
    return [f"A recall fails with {result['content'][0]['text']}"] if result.get("isError") else []
