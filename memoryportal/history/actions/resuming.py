"""Resumes and disconnects sessions. Like a recall, neither records an audit event."""

from dataclasses import dataclass

from django.utils import timezone

from facts.mirrors.reading import RepositoryCode, code_at
from memoryportal.history import access
from memoryportal.history.models import Checkpoint, Session
from memoryportal.protocol.digests import Digests, compare_digests, digests_in
from policies.actors import Actor
from policies.deciding import read
from policies.errors import Conflict, Invalid
from policies.models import Repository


@dataclass(frozen=True)
class Resumed:
    session: Session
    checkpoint: Checkpoint | None
    # The state of each of the checkpoint's files, and the mirror's commit if that decided it.
    states: dict[str, str]
    commit: str | None


@read
def resume_session(
    *, actor: Actor, id: str, ref: str = "", digests: Digests | None = None
) -> Resumed:
    """Get the latest checkpoint, and compare its files with `digests` or else with the mirror."""
    session = access.get_session(access.usable_sessions(actor), id)
    if not session.is_resumable:
        raise Conflict(
            "This session has a random id, so it is history only. Read it with `memoryportal "
            "session show`, and give a session an id of your own to resume it.",
            code="not_resumable",
        )
    checkpoint, states, commit = session.checkpoints_in_order().last(), {}, None
    if checkpoint:
        files = checkpoint.shown_files
        if digests is None and files and session.repository:
            code = _code(session.repository, ref, checkpoint.ref)
            with code.tree() as tree:
                digests, commit = digests_in(tree, files) if tree else {}, code.commit
        now = digests or {}
        states = {
            path: compare_digests(checkpoint.digests.get(path), now.get(path)) for path in files
        }
    _update(session, is_idle=False, last_used_at=timezone.now())
    return Resumed(session, checkpoint, states, commit)


def disconnect_session(*, actor: Actor, id: str) -> Session:
    session = access.get_session(access.own_sessions(actor), id)
    _update(session, is_idle=True)
    return session


def _code(repository: Repository, asked: str, saved_on: str) -> RepositoryCode:
    """The code at `asked`, which must exist; else at `saved_on`, or else the default branch."""
    try:
        return code_at(repository, asked or saved_on)
    except Invalid:
        if asked:
            raise
        return code_at(repository)


def _update(session: Session, **changes: object) -> None:
    if not Session.objects.filter(pk=session.pk).update(**changes):
        raise access.no_such_session()
    vars(session).update(changes)
