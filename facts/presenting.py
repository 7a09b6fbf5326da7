"""Memories as the JSON that REST, MCP and the client share. It runs no SQL and no git."""

from collections.abc import Iterable

from facts.citations import State
from facts.models import Memory, MemoryKind
from facts.types import Json
from policies.resolve import review
from policies.vocabulary import Review


def memory_json(memory: Memory) -> Json:
    """A memory before any check: a fact shows the places last cited, as unchecked."""
    is_fact = memory.kind == MemoryKind.FACT
    nowhere = {"path": None, "start": None, "end": None, "evidence": None}
    expires_at = memory.expires_at
    return {
        "id": memory.pk,
        "kind": memory.kind,
        "subject": memory.subject,
        "fact": memory.fact,
        "reason": memory.reason,
        "status": memory.status,
        "expires_at": expires_at and expires_at.isoformat(),
        "url": memory.url,
        "evidence": State.unchecked.value if is_fact else None,
        "citations": [place | {"evidence": State.unchecked.value} for place in memory.citations]
        if is_fact
        else [nowhere | {"text": quote} for quote in memory.quotes],
        **(
            {"applies_to": memory.applies_to, "always": memory.always, **_dispute(memory)}
            if is_fact
            else {"inferred": memory.inferred}
        ),
    }


def _dispute(fact: Memory) -> Json:
    """Where an admin must read every fact first, nobody's unread words go out with one."""
    is_told = fact.dispute and fact.repository and review(fact.repository.chain) != Review.ALL
    return {"disputed": fact.disputed, "dispute": fact.dispute if is_told else ""}


def details_json(memory: Memory) -> Json:
    """The fields that lists add to `memory_json`. Select `author` with the memory."""
    details = {
        "created_at": memory.created_at.isoformat(),
        "last_used_at": memory.last_used_at.isoformat(),
        "author": memory.author and memory.author.username,
        "surface": memory.surface,
        "agent": memory.agent,
        "session": memory.session,
        "revision": memory.revision,
        "holds": memory.holds,
        "similar_ids": memory.similar_ids,
        "proposed_for": memory.proposed_for_id,
        "replaced_by": memory.successor_id,
    }
    if memory.kind == MemoryKind.FACT:
        marks = {"pinned": memory.pinned, "citation_mismatch": memory.citation_mismatch}
        return details | marks | {"weight": memory.weight}
    return details | {"billing_entity": memory.organization and memory.organization.slug}


def preferences_json(preferences: Iterable[Memory]) -> list[Json]:
    return [memory_json(memory) | details_json(memory) for memory in preferences]
