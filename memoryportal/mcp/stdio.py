"""MCP over stdio: the tools of /mcp, with the working tree as the current branch. No Django."""

import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import anyio
from mcp.server.runner import serve_loop
from mcp.server.stdio import stdio_server

from memoryportal.client import Json, recalling, reviewing, storing
from memoryportal.client.connection import Connection
from memoryportal.client.credentials import current_login
from memoryportal.client.hooks.running import patience
from memoryportal.client.sessions import tools as sessions
from memoryportal.client.workspace import Workspace, surrounding_session
from memoryportal.context import tools as index
from memoryportal.context.spaces import tools as spaces
from memoryportal.history.tools import RESUME, SAVE
from memoryportal.mcp import tools
from memoryportal.mcp.serving import Context, create_server
from memoryportal.mcp.tools import Tool
from policies.errors import Refusal


@dataclass(frozen=True)
class LocalTool:
    tool: Tool
    run: Callable[[Workspace, Json], Json]
    # Listed only if `GET /tools` names it. The others are listed with the portal down too.
    is_conditional: bool = False


def _store(workspace: Workspace, arguments: Json) -> Json:
    store = storing.store_preference if arguments["scope"] == "user" else storing.store_fact
    return store(workspace, arguments)


def _review(workspace: Workspace, arguments: Json) -> Json:
    return reviewing.review(workspace, arguments.get("base", ""))


LOCAL_TOOLS = [
    LocalTool(tools.RECALL, recalling.recall),
    LocalTool(tools.STORE, _store),
    LocalTool(tools.VOTE, storing.vote),
    LocalTool(tools.REVIEW, _review),
    LocalTool(index.SEARCH, index.search_locally, is_conditional=True),
    LocalTool(SAVE, sessions.save, is_conditional=True),
    LocalTool(RESUME, sessions.resume, is_conditional=True),
    LocalTool(spaces.LIST, spaces.list_locally, is_conditional=True),
    LocalTool(spaces.ASK, spaces.ask_locally, is_conditional=True),
]


@dataclass
class LocalToolbox:
    repo: str
    agent: str
    session: str
    local: bool = True

    def offered(self) -> Sequence[Tool]:
        names = _offered_by_portal() if any(one.is_conditional for one in LOCAL_TOOLS) else []
        return [one.tool for one in LOCAL_TOOLS if not one.is_conditional or one.tool.name in names]

    def named(self, name: str) -> Tool | None:
        return next((one.tool for one in LOCAL_TOOLS if one.tool.name == name), None)

    def call(self, tool: Tool, arguments: Json) -> Json:
        # Made anew for each call, so that a new login, remote or edit counts at once.
        workspace = Workspace.here(self._repo(arguments), agent=self.agent, session=self.session)
        own = {name: value for name, value in arguments.items() if name not in tool.found_locally}
        return next(one for one in LOCAL_TOOLS if one.tool is tool).run(workspace, own)

    def _repo(self, arguments: Json) -> str:
        return self.repo or str(arguments.get("repo", ""))


def serve_stdio(repo: str, agent: str) -> None:
    agent, session = surrounding_session(agent)
    # With an id of its own, what one run of an agent stored can still be withdrawn together.
    session = session or f"mcp-{uuid.uuid4()}"

    def toolbox(context: Context) -> LocalToolbox:
        client = context.session.client_params
        name = agent or (client.client_info.name if client else "")
        # Codex names its session in each call.
        thread = (context.meta or {}).get("threadId")
        return LocalToolbox(repo, name, thread if isinstance(thread, str) else session)

    async def serve() -> None:
        server = create_server(toolbox)
        async with stdio_server() as (reading, writing):
            # With the handshake only. Copilot probes for the newer protocol, falls back when the
            # answer is slow, and would then be refused by a server that the probe had won over.
            await serve_loop(server, reading, writing, lifespan_state=None)

    anyio.run(serve)


def _offered_by_portal() -> list[str]:
    with suppress(Refusal):
        # An agent waits for the list of tools before it starts, as it does for a hook.
        return list(Connection(current_login(), timeout=patience()).get("/tools")["tools"])
    return []
