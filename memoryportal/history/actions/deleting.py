"""Permanently deletes sessions: for their user, for the billing entity's owners, or on expiry."""

from collections.abc import Collection
from typing import Any

from django.db.models import QuerySet

from audit.chain import audited
from facts.actions.steps import DELETED_AT_ONCE, ids_and_count
from memoryportal.history import access
from memoryportal.history.models import Session
from policies.actors import SYSTEM, Actor, System
from policies.deciding import action
from policies.erasure import scrub_after_commit
from policies.errors import Invalid
from policies.events import log_event
from policies.isolation import for_each
from policies.locks import lock_for_deletion
from policies.models import Enterprise, Organization, User
from policies.retention import overdue


@action
def delete_own_sessions(*, actor: Actor, pks: Collection[int]) -> int:
    with audited():
        sessions = access.own_sessions(actor).filter(pk__in=pks)
        if not pks or sessions.count() != len(set(pks)):
            raise access.no_such_session()
        return _erase(actor, "session.delete", sessions)


@action
def erase_all_own(*, actor: Actor) -> int:
    actor.require_person()
    with audited():
        return _erase(actor, "session.delete", Session.objects.filter(user=actor.user))


@action
def delete_billed_sessions(
    *, actor: Actor, tenant: Enterprise | Organization, user: User | None, everyone: bool = False
) -> int:
    """Delete one user's sessions, or with `everyone` all. Exactly one of the two is required."""
    sessions = access.governed_sessions(actor, tenant)
    if everyone == (user is not None):
        raise Invalid("Name one user with user=NAME, or everyone with all=true.")
    with audited():
        return _erase(actor, "session.delete", sessions.filter(user=user) if user else sessions)


def expire_sessions(sessions: QuerySet[Session]) -> int:
    """Delete the expired ones among `sessions`, in one short transaction per user."""
    due = sessions.filter(overdue("organization"))

    def expire(user: int) -> int:
        with audited():
            # Locking the rows decides the race with a resume: one that it has renewed drops out.
            locked = due.filter(user=user).select_for_update(of=["self"])
            return _erase(SYSTEM, "memory.expire", locked, kind="session")

    return for_each(set(due.values_list("user", flat=True)), expire)


def _erase(actor: Actor | System, action: str, sessions: QuerySet[Session], **data: Any) -> int:
    """Delete sessions, with a separate audit event for each user and billing entity."""
    groups: dict[tuple[int, int | None], list[int]] = {}
    for pk, user, entity in sessions.order_by("pk").values_list("pk", "user", "organization"):
        groups.setdefault((user, entity), []).append(pk)
    for (owner, billed), pks in groups.items():
        for start in range(0, len(pks), DELETED_AT_ONCE):
            doomed = Session.objects.filter(pk__in=pks[start : start + DELETED_AT_ONCE])
            lock_for_deletion(doomed)
            doomed.only("pk").delete()
        at = Organization.objects.get(pk=billed) if billed else None
        data |= ids_and_count(pks)
        log_event(actor, action, at=at, user=User.objects.get(pk=owner), **data)
    if groups:
        scrub_after_commit()
    return sum(map(len, groups.values()))
