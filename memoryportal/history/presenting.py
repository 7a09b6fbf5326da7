"""Sessions as JSON, for API responses, pages and the export."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from django.db.models import Count, Max, QuerySet

from facts.types import Json
from memoryportal.history.models import Checkpoint, Session
from memoryportal.protocol import session_limits
from policies.access import repositories
from policies.actors import Actor
from policies.globs import matcher
from policies.links import absolute
from policies.models import User
from policies.retention import overdue


def summaries(user: User, sessions: Iterable[Session]) -> list[Json]:
    sessions = list(sessions)
    names = repository_names(user, sessions)
    return [_summary(session, names.get(session.repository_id)) for session in sessions]


def repository_names(user: User, sessions: Iterable[Session]) -> dict[int | None, str]:
    """The current names of the sessions' repositories, for those that the user can still read."""
    ids = {session.repository_id for session in sessions if session.repository_id}
    return {one.pk: str(one) for one in repositories(Actor(user)).filter(pk__in=ids)}


def session_detail_json(user: User, session: Session) -> Json:
    checkpoints = session.checkpoints.order_by("created_at", "number")
    shown = [checkpoint_json(session, checkpoint) for checkpoint in checkpoints]
    return summaries(user, [session])[0] | attachments(session) | {"checkpoints": shown}


def attachments(session: Session) -> Json:
    """The plan and the artifacts, without artifacts named like a file that is now excluded."""
    is_excluded = matcher(session.excluded_paths)
    artifacts = {name: text for name, text in session.artifacts.items() if not is_excluded(name)}
    return {"plan": session.plan, "artifacts": artifacts}


def checkpoint_json(session: Session, checkpoint: Checkpoint) -> Json:
    is_excluded = matcher(session.excluded_paths)
    names = ("number", "title", *session_limits.TEXT_FIELDS, "ref", "agent")
    return {name: getattr(checkpoint, name) for name in names} | {
        "files": [path for path in checkpoint.files if not is_excluded(path)],
        "created_at": _time(checkpoint.created_at),
    }


def export_lines(user: User, session: Session) -> Iterator[Json]:
    """Yield one record per session, checkpoint and artifact, to fit an import's line limit."""
    whole = session_detail_json(user, session)
    checkpoints, artifacts = whole.pop("checkpoints"), whole.pop("artifacts")
    head = {"version": 1, "user": user.username}
    yield {"type": "session", **head, **whole}
    head["session"] = session.key
    yield from ({"type": "checkpoint", **head, **checkpoint} for checkpoint in checkpoints)
    for name, text in artifacts.items():
        yield {"type": "artifact", **head, "name": name, "text": text}


def counts_by_user(billed: QuerySet[Session]) -> QuerySet[Any, Any]:
    """Each user's session count and last use, which is all that an owner may see."""
    holders = billed.filter(~overdue("organization")).values("user__username")
    counts = holders.annotate(count=Count("pk"), last_used=Max("last_used_at"))
    return counts.order_by("user__username")


def _summary(session: Session, repository_name: str | None) -> Json:
    is_in_reach = bool(repository_name or not session.repository_name)
    return {
        "id": session.key,
        "repo": repository_name or session.repository_name or None,
        "title": session.title,
        "status": "idle" if session.is_idle else "active",
        "resumable": session.is_resumable and is_in_reach,
        "agent": session.agent,
        "checkpoint_count": session.checkpoint_count,
        "billing_entity": session.organization.slug if session.organization else None,
        "created_at": _time(session.created_at),
        "updated_at": _time(session.updated_at),
        "expires_at": _time(session.expires_at),
        "url": absolute(session.get_absolute_url()),
    }


def _time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
