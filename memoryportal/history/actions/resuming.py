"""Taking a session up again, and putting it down. Like a recall, neither is an audit event."""

from dataclasses import dataclass

from django.utils import timezone

from facts.mirrors.reading import Code, code_at
from memoryportal.history import access
from memoryportal.history.digests import Digests, digests_in, state_of
from memoryportal.history.models import Checkpoint, Session
from policies.actors import Actor
from policies.errors import Conflict, Invalid
from policies.globs import matcher
from policies.models import Repository


@dataclass(frozen=True)
class Resumed:
    session: Session
    checkpoint: Checkpoint | None
    # The state of each of the checkpoint's files, and the mirror's commit if that decided it.
    states: dict[str, str]
    commit: str | None


def resume_session(
    *, actor: Actor, id: str, ref: str = "", digests: Digests | None = None
) -> Resumed:
    """`digests` are those of the caller's working tree. Without them, the mirror is read."""
    session = access.pick(access.usable_sessions(actor), id)
    if not session.is_resumable:
        raise Conflict(
            "This session has a random id, so it is history only. Read it with `memoryportal "
            "session show`, and give a session an id of your own to resume it.",
            code="not_resumable",
        )
    checkpoint, states, commit = session.latest_checkpoint(), {}, None
    if checkpoint:
        is_excluded = matcher(session.excluded_paths)
        files = [path for path in checkpoint.files if not is_excluded(path)]
        if digests is None and files and session.repository:
            code = _code(session.repository, ref, checkpoint.ref)
            with code.tree() as tree:
                digests, commit = digests_in(tree, files) if tree else {}, code.commit
        now = digests or {}
        states = {path: state_of(checkpoint.digests.get(path), now.get(path)) for path in files}
    _update(session, is_idle=False, last_used_at=timezone.now())
    return Resumed(session, checkpoint, states, commit)


def disconnect_session(*, actor: Actor, id: str) -> Session:
    session = access.pick(access.own_sessions(actor), id)
    _update(session, is_idle=True)
    return session


def _code(repository: Repository, asked: str, saved_on: str) -> Code:
    """A ref that is asked for must exist. The checkpoint's may be unpushed, or merged and gone."""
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
