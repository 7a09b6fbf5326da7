"""Opening a session, and adding checkpoints to it."""

import uuid
from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from audit.chain import audited
from facts.mirrors.reading import code_at
from memoryportal.history import access, search
from memoryportal.history.actions.deleting import expire_sessions
from memoryportal.history.drafts import CheckpointDraft, require_size_within_limit, size_of
from memoryportal.history.models import Checkpoint, Session
from memoryportal.protocol import session_limits
from memoryportal.protocol.digests import Digests, digests_in
from memoryportal.protocol.redaction import require_no_secret
from policies.actors import Actor
from policies.deciding import action
from policies.erasure import scrub_after_commit
from policies.errors import Conflict, Invalid, TooLarge
from policies.events import log_event
from policies.globs import matcher
from policies.models import Repository


@dataclass(frozen=True)
class Saved:
    session: Session
    checkpoint: Checkpoint
    is_new: bool


@action
def open_session(
    *, actor: Actor, id: str = "", repository: Repository | None = None, by_hook: bool = False
) -> tuple[Session, bool]:
    """Get or create a session, and say whether it is new. Without an id it cannot be resumed."""
    if id:
        require_no_secret(session_limits.checked_id(id))
    with audited():
        policy = access.require_saving(actor, repository, by_hook=by_hook)
        existing = Session.objects.filter(user=actor.user, key=id)
        expire_sessions(existing)
        if existing.exists():
            return _reopened(actor, id, repository), False
        session = Session.objects.create(
            user=actor.user,
            key=id or str(uuid.uuid4()),
            is_resumable=bool(id),
            organization=policy.billing_entity,
            repository=repository,
            repository_name=str(repository or ""),
        )
        search.update_terms(session, search.term_hashes(actor.user, [id]))
        _log(actor, "session.create", session)
    return session, True


@action
def save_checkpoint(*, actor: Actor, id: str, draft: CheckpointDraft) -> Saved:
    """Add a checkpoint. A duplicate keeps its number, and is not stored again."""
    session = _writable(actor, id, draft)
    digests = _digests(session, draft, _allowed_files(session, draft))
    # The audit chain's lock serializes saves, so that no two checkpoints get the same number.
    with audited():
        session = _writable(actor, id, draft)
        files = _allowed_files(session, draft)
        digests = {path: digests[path] for path in files if path in digests}
        known = session.checkpoints.filter(fingerprint=draft.fingerprint).first()
        checkpoint = known or _added(session, draft, files)
        if known and not draft.created_at:
            _renew(known, draft)
        is_latest = checkpoint == session.checkpoints_in_order().last()
        if is_latest:
            session.title, session.agent = checkpoint.title, checkpoint.agent
            session.updated_at = checkpoint.created_at
        # Importing an old checkpoint again must not bring its old plan back.
        if is_latest or not draft.created_at:
            _attach(session, draft)
        if digests:
            checkpoint.digests |= digests
            checkpoint.save(update_fields=["digests"])
        _store(session)
        if not known:
            _log(actor, "session.save", session, number=checkpoint.number)
    search.update_terms(session, search.term_hashes(actor.user, [*files, *draft.words.values()]))
    return Saved(session, checkpoint, not known)


def _reopened(actor: Actor, id: str, repository: Repository | None) -> Session:
    session = access.usable_sessions(actor).filter(key=id).first()
    if session is None or (repository and session.repository not in (None, repository)):
        raise Conflict(
            "You have a session of this id in another repository or under another billing "
            "entity. Choose another id, or delete that session in your settings.",
            code="name_taken",
            field="id",
        )
    if repository:
        session.repository, session.repository_name = repository, str(repository)
    session.is_idle = False
    session.save(update_fields=["repository", "repository_name", "is_idle"])
    return session


def _writable(actor: Actor, id: str, draft: CheckpointDraft) -> Session:
    session = access.get_session(access.usable_sessions(actor), id)
    access.require_saving(actor, session.repository, by_hook=draft.by_hook)
    return session


def _allowed_files(session: Session, draft: CheckpointDraft) -> list[str]:
    """The draft's files that are not under content exclusion. Refuses an artifact that is."""
    is_excluded = matcher(session.excluded_paths)
    if any(text and is_excluded(name) for name, text in draft.artifacts.items()):
        detail = "artifacts: one is named like a file under content exclusion. Leave it out."
        raise Invalid(detail, code="content_excluded", field="artifacts")
    return [path for path in draft.files if not is_excluded(path)]


def _digests(session: Session, draft: CheckpointDraft, files: list[str]) -> Digests:
    if draft.digests is not None:
        return {path: draft.digests[path] for path in files if path in draft.digests}
    # The mirror cannot give the digests that an imported checkpoint's files had back then.
    if draft.created_at or not (files and session.repository):
        return {}
    try:
        code = code_at(session.repository, draft.ref)
    except Invalid:
        # Unfinished work is often unpushed. Its notes are kept, and its files stay unchecked.
        return {}
    with code.tree() as tree:
        return digests_in(tree, files) if tree else {}


def _added(session: Session, draft: CheckpointDraft, files: list[str]) -> Checkpoint:
    if session.checkpoint_count >= session_limits.CHECKPOINTS:
        raise TooLarge(
            f"A session has at most {session_limits.CHECKPOINTS:,} checkpoints. Use a new id."
        )
    now = timezone.now()
    written_at = min(draft.created_at or now, now)
    session.created_at = min(session.created_at, written_at)
    session.checkpoint_count += 1
    session.checkpoint_bytes += size_of([*draft.words.values(), *files])
    return session.checkpoints.create(
        number=session.checkpoint_count,
        fingerprint=draft.fingerprint,
        created_at=written_at,
        agent=draft.agent,
        ref=draft.ref,
        files=files,
        **draft.words,
    )


def _renew(checkpoint: Checkpoint, draft: CheckpointDraft) -> None:
    """Make a repeated checkpoint the latest, because work can return to an earlier state."""
    checkpoint.created_at, checkpoint.agent, checkpoint.ref = timezone.now(), draft.agent, draft.ref
    checkpoint.save(update_fields=["created_at", "agent", "ref"])


def _attach(session: Session, draft: CheckpointDraft) -> None:
    if (session.plan and draft.plan is not None) or session.artifacts.keys() & draft.artifacts:
        scrub_after_commit()
    session.plan = session.plan if draft.plan is None else draft.plan
    artifacts = session.artifacts | draft.artifacts
    session.artifacts = {name: text for name, text in artifacts.items() if text}


def _store(session: Session) -> None:
    if len(session.artifacts) > session_limits.ARTIFACTS:
        raise TooLarge(
            f"A session has at most {session_limits.ARTIFACTS} artifacts. Empty one first."
        )
    attached = size_of([session.plan, *session.artifacts, *session.artifacts.values()])
    require_size_within_limit(session.checkpoint_bytes + attached)
    session.is_idle, session.last_used_at = False, timezone.now()
    session.save()


def _log(actor: Actor, action: str, session: Session, **data: Any) -> None:
    log_event(actor, action, at=session.organization, user=actor.user, id=session.pk, **data)
