"""Editing, replacing, restoring and deleting preferences: by their user, or the billing entity."""

from collections.abc import Collection

from django.db.models import QuerySet
from django.utils import timezone

from audit.chain import audited
from facts import access
from facts.actions import steps
from facts.drafts import Draft
from facts.models import Hold, Memory, Status
from facts.models.memory import MemoryQuerySet
from facts.search import semantics
from facts.search.versions import save_and_reindex
from policies.actors import Actor
from policies.deciding import action
from policies.effective_policy import EffectivePolicy
from policies.erasure import scrub_after_commit
from policies.errors import Conflict, Invalid
from policies.events import log_event
from policies.models import Enterprise, Organization, User
from policies.vocabulary import Kind


@action
def delete_own_preferences(*, actor: Actor, ids: Collection[int]) -> int:
    if not ids:
        raise Invalid("Choose at least one preference.", field="ids")
    with audited():
        return erase_preferences(actor, access.pick_all(access.own_preferences(actor), ids))


def erase_preferences(actor: Actor, preferences: MemoryQuerySet) -> int:
    """One event for each billing entity, so that none learns of the others."""
    count = 0
    for id in set(preferences.values_list("organization", flat=True)):
        deleted = steps.delete_memories(preferences.filter(organization=id))
        at = Organization.objects.filter(pk=id).first()
        log_event(
            actor, "preference.delete", at=at, user=actor.user, **steps.ids_and_count(deleted)
        )
        count += len(deleted)
    return count


@action
def delete_billed_preferences(
    *, actor: Actor, tenant: Enterprise | Organization, user: User | None, everyone: bool = False
) -> int:
    """Delete one user's, or with `everyone` all. Naming neither never means all."""
    preferences = access.governed_preferences(actor, tenant)
    if everyone == (user is not None):
        raise Invalid("Name one user with user=NAME, or everyone with all=true.")
    with audited():
        preferences = preferences.filter(owner=user) if user else preferences
        affected = affected_by(preferences)
        deleted = steps.delete_memories(preferences)
        log_event(
            actor,
            "preference.delete",
            at=tenant,
            user=user,
            also=affected,
            **steps.ids_and_count(deleted),
        )
    return len(deleted)


def affected_by(preferences: QuerySet[Memory]) -> list[User | Organization]:
    """Whose logs must show that these preferences were exported or deleted."""
    users = User.objects.filter(pk__in=preferences.values("owner"))
    organizations = Organization.objects.filter(pk__in=preferences.values("organization"))
    return [*users, *organizations.select_related("enterprise")]


@action
def activate_preference(*, actor: Actor, id: int) -> Memory:
    """Approve one that waits, or restore a replaced one in place of what replaced it."""
    actor.require_person()
    with audited():
        preference = access.pick(access.own_preferences(actor), id)
        if preference.status == Status.ACTIVE:
            return preference
        current = preference.successor or preference.proposed_for
        while current and current.successor:
            current = current.successor
        preference.proposed_for = current if current != preference else None
        preference.successor, preference.last_used_at = None, timezone.now()
        preference.votes.all().delete()
        steps.update_weight(preference)
        steps.set_holds(actor, preference, [])
        save_and_reindex(preference)
    return preference


@action
def edit_preference(
    *,
    actor: Actor,
    id: int,
    draft: Draft,
    revision: int | None = None,
    inferred: bool | None = None,
) -> Memory:
    """Change its wording, and keep none of the old. `revision` is the one that the editor read."""
    EffectivePolicy.of(actor).require(Kind.PREFERENCES, write=True)
    access.pick(access.own_preferences(actor), id)
    vectors = semantics.vectors_for(draft.subject, draft.fact, [])
    with audited():
        preference = access.pick(access.own_preferences(actor), id)
        _require_editable(preference, draft, revision)
        wording = draft.subject, draft.fact, draft.reason
        if wording == (preference.subject, preference.fact, preference.reason):
            return preference
        if draft.key != preference.text_key:
            # The quoted words were about the old text.
            preference.quotes = []
            preference.inferred = actor.is_agent if inferred is None else inferred
        preference.subject, preference.fact, preference.reason = wording
        preference.text_key, preference.last_used_at = draft.key, timezone.now()
        preference.revision += 1
        steps.log_memory(actor, "update", preference, revision=preference.revision)
        holds = set(preference.holds) - {Hold.RISKY}
        steps.set_holds(actor, preference, holds | {Hold.RISKY} if draft.risks else holds)
        save_and_reindex(preference)
        steps.save_vectors(preference, vectors)
        scrub_after_commit()
    return preference


@action
def settle_preference(*, actor: Actor, id: int, neighbour_id: int, replaces: bool) -> None:
    """Say that a preference replaces one that it is close to, or that both hold."""
    actor.require_person()
    with audited():
        active = (
            access.own_preferences(actor).filter(status=Status.ACTIVE).in_bulk([id, neighbour_id])
        )
        if len(active) != 2 or neighbour_id not in active[id].similar_ids:
            raise Conflict(
                "You have decided on these two already, or one is gone. Reload the page."
            )
        preference = active[id]
        preference.similar_ids.remove(neighbour_id)
        save_and_reindex(preference)
        if replaces:
            steps.replace(actor, active[neighbour_id], preference)
        else:
            steps.log_memory(actor, "update", preference, distinct_from=neighbour_id)


def _require_editable(preference: Memory, draft: Draft, revision: int | None) -> None:
    if preference.status == Status.REPLACED:
        raise Conflict("This preference was replaced. Restore it first, or edit the current one.")
    if revision not in (None, preference.revision):
        raise Conflict(
            f"This preference was edited meanwhile: it is at revision {preference.revision}, not "
            f"{revision}. Read it again, then repeat your edit.",
            code="edit_conflict",
        )
    peers = Memory.objects.filter(
        owner=preference.owner_id, organization=preference.organization_id
    )
    copies = peers.live().filter(text_key=draft.key).exclude(status=Status.REPLACED)
    if same := copies.exclude(pk=preference.pk).first():
        raise Conflict(f"fact: {same} says this already. Delete one of them.", field="fact")
