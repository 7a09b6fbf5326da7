"""Save unfinished work as checkpoints, resume it anywhere, and search your history."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from facts.decoding import file_text
from facts.limits import DEFAULT_BUDGET
from facts.types import Json
from memoryportal.client.commands import CommandResult, add_shared_options
from memoryportal.client.sessions import copilot, resume, save
from memoryportal.client.sessions.triggers import copilot_sessions
from memoryportal.client.terminal import one_line
from memoryportal.client.workspace import Workspace
from memoryportal.protocol import session_limits
from policies.errors import Invalid, TooLarge


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    parsers = {name: actions.add_parser(name, help=run.__doc__) for name, run in ACTIONS.items()}
    _add_filters(parsers["list"])
    _add_checkpoint(parsers["save"])
    parsers["resume"].add_argument("id", metavar="ID", nargs="?", help="by default the latest here")
    parsers["resume"].add_argument(
        "--budget", type=int, default=DEFAULT_BUDGET, help="in tokens (%(default)s)"
    )
    for name in ("show", "disconnect", "delete"):
        parsers[name].add_argument("id", metavar="ID")
    parsers["import"].add_argument(
        "folder", metavar="FOLDER", type=Path, nargs="?", help="~/.copilot/session-state"
    )
    for one in parsers.values():
        add_shared_options(one)


def _add_filters(parser: ArgumentParser) -> None:
    parser.add_argument("words", metavar="WORD", nargs="*", help="only those with all these words")
    parser.add_argument("--here", action="store_true", help="only those of this repository")
    parser.add_argument("--since", metavar="WHEN", help="a date, or an age such as 36h, 7d or 2w")
    parser.add_argument("--until", metavar="WHEN")
    parser.add_argument("--limit", type=int, default=30, help="at most this many (%(default)s)")


def _add_checkpoint(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", nargs="?", help="without one it is history only")
    for name in ("title", *session_limits.TEXT_FIELDS, "plan"):
        parser.add_argument(f"--{name.replace('_', '-')}", metavar="TEXT")
    for name, about in (("file", "a file of the work"), ("artifact", "a text file to keep whole")):
        parser.add_argument(
            f"--{name}", dest=f"{name}s", action="append", default=[], metavar="PATH", help=about
        )


def run(options: Namespace) -> CommandResult:
    return ACTIONS[options.action](Workspace.here(options.repo), options)


def _list(workspace: Workspace, options: Namespace) -> CommandResult:
    """search your history, latest first"""
    repo = workspace.repository["full_name"] if options.here else options.repo
    query = {"q": " ".join(options.words), "since": options.since, "until": options.until}
    sessions = workspace.portal.listing("/sessions", repo=repo, **query)
    found = list(islice(sessions, max(options.limit, 0)))
    lines = list(map(_headline, found)) or ["No sessions were found."]
    return CommandResult({"results": found, "next": None}, lines)


def _show(workspace: Workspace, options: Namespace) -> CommandResult:
    """print all of a session"""
    session = workspace.portal.get(_route(options))
    return CommandResult(session, _whole(session))


def _save(workspace: Workspace, options: Namespace) -> CommandResult:
    """save a checkpoint"""
    given = {
        name: getattr(options, name)
        for name in ("id", "title", *session_limits.TEXT_FIELDS, "plan")
    }
    fields = {name: value for name, value in given.items() if value is not None}
    if not any(value for name, value in fields.items() if name != "id"):
        raise Invalid("The checkpoint is empty. Give it --title, --goals or --next-steps.")
    artifacts = dict(_artifact(workspace, path) for path in options.artifacts)
    fields |= {"files": options.files, "artifacts": artifacts}
    reply = save.save_checkpoint(workspace, fields)
    return CommandResult(reply, [reply["detail"]])


def _resume(workspace: Workspace, options: Namespace) -> CommandResult:
    """print the latest checkpoint and the plan, for an agent"""
    reply = resume.resume_session(workspace, {"id": options.id, "budget": options.budget})
    return CommandResult(
        reply, [reply["text"] or "The session has no checkpoint that fits the budget."]
    )


def _disconnect(workspace: Workspace, options: Namespace) -> CommandResult:
    """mark a session idle; it stays resumable"""
    session = workspace.portal.post(f"{_route(options)}/disconnect", {})
    return CommandResult(session, [f"Session {options.id} is idle."])


def _delete(workspace: Workspace, options: Namespace) -> CommandResult:
    """erase a session for good; no memory goes with it"""
    workspace.portal.delete(_route(options))
    return CommandResult({"deleted": 1}, [f"Deleted session {options.id}."])


def _import(workspace: Workspace, options: Namespace) -> CommandResult:
    """upload the checkpoints that Copilot has on this machine"""
    report = copilot.import_sessions(options.folder or copilot_sessions(), options.repo)
    lines = [f"Skipped {one['file']}: {one['detail']}" for one in report["skipped"]]
    lines.append(
        f"Checkpoints saved: {report['created']}. Already there: {report['known']}. "
        f"Sessions: {len(report['sessions'])}. Skipped: {len(report['skipped'])}."
    )
    return CommandResult(report, lines)


ACTIONS = {
    run.__name__.removeprefix("_"): run
    for run in (_list, _show, _save, _resume, _disconnect, _delete, _import)
}


def _route(options: Namespace) -> str:
    return f"/sessions/{session_limits.checked_id(options.id)}"


def _artifact(workspace: Workspace, path: str) -> tuple[str, str]:
    inside = workspace.tree_paths([path]) if workspace.checkout else []
    if any(map(save.exclusion_matcher(workspace), inside)):
        raise Invalid(f"{path} is under content exclusion. Leave it out.", code="content_excluded")
    file = Path(path)
    if file.stat().st_size > session_limits.SESSION_BYTES:
        raise TooLarge(f"{path} is over a session's limit of 1 MB. Leave it out.")
    if (text := file_text(file.read_bytes())) is None:
        raise Invalid(f"{path} is not text. Leave it out.")
    return (inside or [file.name])[0], text


def _headline(session: Json) -> str:
    columns = (session["updated_at"][:10], session["id"], session["repo"] or "-", session["title"])
    return "  ".join(map(one_line, columns)) + ("" if session["resumable"] else " (history only)")


def _whole(session: Json) -> Iterator[str]:
    yield _headline(session)
    for checkpoint in session["checkpoints"]:
        yield f"\n{checkpoint['number']}. {checkpoint['title']} ({checkpoint['created_at']})"
        for name in session_limits.TEXT_FIELDS:
            yield from _part(name.replace("_", " ").capitalize(), checkpoint[name])
        yield from _part("Files", "\n".join(checkpoint["files"]))
    yield from _part("\nPlan", session["plan"])
    for name, text in session["artifacts"].items():
        yield from _part(f"\nArtifact {name}", text)


def _part(heading: str, text: str) -> list[str]:
    return [f"{heading}:", *(f"  {line}" for line in text.splitlines())] if text else []
