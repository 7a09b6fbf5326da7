"""Show who you are, which repository this is, what memory is on, and why not."""

import re
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.metadata import version

from facts.types import Json
from memoryportal.client.commands import CommandResult
from memoryportal.client.hooks.problems import describe_outcome, last_outcome
from memoryportal.client.http import Connection
from memoryportal.client.setup.agents import AGENTS
from memoryportal.client.setup.probe import connection_problems
from memoryportal.client.workspace import Workspace
from policies.errors import Conflict, Forbidden, NotFound

WARNING_DAYS = 14


def run(options: Namespace) -> CommandResult:
    workspace = Workspace.here(options.repo).following()
    portal = workspace.portal
    reply: Json = portal.get("/user") | {"url": portal.login.url} | _repository(workspace)
    policy = portal.get("/user/policy", repo=reply["repo"])
    reply |= {name: policy[name] for name in ("verdicts", "store_verdicts")}
    reply["agents"] = [name for name, agent in AGENTS.items() if agent.is_connected()]
    with ThreadPoolExecutor() as pool:
        found = pool.map(connection_problems, (AGENTS[name] for name in reply["agents"]))
        reply["agent_problems"] = dict(zip(reply["agents"], found, strict=True))
    reply["client"] = _client(portal)
    reply["last_hook"] = last_outcome()
    if reply["repo"] and reply["store_verdicts"]["facts"]["allowed"]:
        reply["store_verdicts"]["facts"] |= _role_verdict(workspace)
    return CommandResult(reply, _lines(reply))


def _repository(workspace: Workspace) -> Json:
    place: Json = {"remotes": workspace.checkout.remotes if workspace.checkout else []}
    try:
        return place | {"repo": workspace.repository["full_name"], "repo_error": None}
    except (NotFound, Conflict, Forbidden) as refusal:
        return place | {"repo": None, "repo_error": refusal.as_json()}


def _client(portal: Connection) -> Json:
    """This client's version, and where to get the portal's if that is newer."""

    def numbers(text: str) -> list[int]:
        return [int(part) for part in re.findall(r"(?:^|\.)(\d+)", text)]

    own, url = version("memoryportal"), portal.client_url()
    offered = url.rpartition("/")[2].split("-")[1] if url else ""
    is_newer = numbers(offered) > numbers(own)
    return {"version": own, "newer": {"version": offered, "url": url} if is_newer else None}


def _role_verdict(workspace: Workspace) -> Json:
    """A refusal if the user's role cannot store facts, which the policy's verdict does not say."""
    asked = workspace.identity | {"citing": True, "limit": 1}
    if workspace.portal.post("/recall/candidates", asked)["can_write"]:
        return {}
    detail = "Storing needs write access to the repository. Its admins can give it."
    where = {"level": "repository", "fix_url": workspace.repository["url"]}
    return {"allowed": False, "code": "forbidden", "detail": detail, **where}


def _lines(reply: Json) -> Iterator[str]:
    token = reply["token"]
    rows = {
        "Portal": reply["url"],
        "User": f"{reply['username']} ({token['surface']} token, until {token['expires_at'][:10]})",
        "Token": _token_warning(token, reply["url"]),
        "Repository": reply["repo"] or f"unknown. {reply['repo_error']['detail']}",
        "Remotes": ", ".join(reply["remotes"]) or "none",
        **{kind.capitalize(): _memory_status(reply, kind) for kind in reply["verdicts"]},
        "Agents": ", ".join(reply["agents"]) or "none. Run `memoryportal connect AGENT`.",
        **{
            f"  {name}": _connection(name, found) for name, found in reply["agent_problems"].items()
        },
        "Last hook": describe_outcome(reply["last_hook"]),
        "Client": _client_status(reply["client"]),
    }
    return (f"{name:<13}{value}" for name, value in rows.items() if value)


def _token_warning(token: Json, url: str) -> str:
    days = (datetime.fromisoformat(token["expires_at"]) - datetime.now(UTC)).days
    if days >= WARNING_DAYS:
        return ""
    when = {0: "within a day", 1: "in 1 day"}.get(days, f"in {days} days")
    return f"ends {when}, and memory with it. Run `memoryportal login {url}`."


def _connection(name: str, problems: list[str]) -> str:
    if problems:
        return " ".join(problems)
    if AGENTS[name].has_remote_server():
        return "its hook starts. Your own MCP server was not tested."
    return "works: its hook starts, and its MCP server reaches the portal."


def _client_status(client: Json) -> str:
    if newer := client["newer"]:
        update = f"Run `pipx install --force {newer['url']}`."
        return f"{client['version']}, and the portal has the newer {newer['version']}. {update}"
    return str(client["version"])


def _memory_status(reply: Json, kind: str) -> str:
    recall, store = reply["verdicts"][kind], reply["store_verdicts"][kind]
    if not recall["allowed"]:
        return f"off. {recall['detail']} {recall['fix_url']}"
    if kind == "facts" and not reply["repo"]:
        return "none here, since the repository is unknown."
    if not store["allowed"]:
        return f"read-only. {store['detail']} {store['fix_url']}"
    return f"on. {recall['detail']}"
