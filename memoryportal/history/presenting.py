"""Sessions as JSON, for API responses, pages and the export."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

from django.db.models import Count, Max, QuerySet
from rest_framework import serializers as s

from facts.presenting import Reply
from facts.types import Json
from memoryportal.history.models import Session
from policies.access import repositories
from policies.actors import Actor
from policies.api.base import PageUrl
from policies.models import User
from policies.retention import overdue


class Time(s.DateTimeField):
    format = "%Y-%m-%dT%H:%M:%SZ"


class SessionSerializer(Reply):
    # Its context has `names`, from `repository_names`.
    id = s.CharField(source="key")
    repo = s.SerializerMethodField()
    title = s.CharField(help_text="That of the latest checkpoint.")
    status = s.SerializerMethodField()
    resumable = s.SerializerMethodField()
    agent = s.CharField()
    checkpoint_count = s.IntegerField()
    billing_entity = s.CharField(source="organization", allow_null=True)
    created_at = Time()
    updated_at = Time()
    expires_at = Time()
    url = PageUrl()

    def get_repo(self, session: Session) -> str | None:
        return self.context["names"].get(session.repository_id) or session.repository_name or None

    def get_status(self, session: Session) -> Literal["active", "idle"]:
        return "idle" if session.is_idle else "active"

    def get_resumable(self, session: Session) -> bool:
        is_readable = session.repository_id in self.context["names"]
        return session.is_resumable and (is_readable or not session.repository_name)


class SessionCheckpointSerializer(Reply):
    number = s.IntegerField()
    title = s.CharField()
    goals = s.CharField()
    actions = s.CharField()
    details = s.CharField()
    next_steps = s.CharField()
    ref = s.CharField()
    agent = s.CharField()
    files = s.ListField(child=s.CharField(), source="shown_files")
    created_at = Time()


class WholeSessionSerializer(SessionSerializer):
    plan = s.CharField()
    artifacts = s.DictField(child=s.CharField(), source="shown_artifacts")
    checkpoints = SessionCheckpointSerializer(
        source="checkpoints_in_order", many=True, help_text="The latest comes last."
    )


def repository_names(user: User, sessions: Iterable[Session]) -> dict[int, str]:
    """The current names of the sessions' repositories, for those that the user can still read."""
    ids = {session.repository_id for session in sessions if session.repository_id}
    return {one.pk: str(one) for one in repositories(Actor(user)).filter(pk__in=ids)}


def session_json(user: User, session: Session) -> Json:
    return SessionSerializer.of(session, names=repository_names(user, [session]))


def session_detail_json(user: User, session: Session) -> Json:
    return WholeSessionSerializer.of(session, names=repository_names(user, [session]))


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
