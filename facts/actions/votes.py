"""Votes. An upvote confirms a memory; enough downvotes send a fact to review."""

from django.utils import timezone

from audit.chain import audited
from facts import access, limits
from facts.actions import steps
from facts.actions.store import require_fact_writer
from facts.drafts import clean_text
from facts.mirrors.reading import PATIENTLY, code_at
from facts.models import Hold, Memory, Status, Vote
from facts.shelves.versions import shelve
from facts.sightings import Sighting, Upload, receive, sight_again
from policies.actors import Actor
from policies.errors import Conflict, Invalid
from policies.standing import Standing
from policies.vocabulary import Kind

# From this many different users, as long as they outnumber its confirmations.
DOWNVOTES_FOR_REVIEW = 2


def vote(
    *,
    actor: Actor,
    memory: Memory,
    direction: str,
    reason: str = "",
    ref: str = "",
    upload: Upload | None = None,
) -> Memory:
    """An upvote of a changed fact captures its new evidence, at `ref` or from the upload."""
    if direction not in Vote.Direction.values:
        raise Invalid("direction: choose upvote or downvote.", field="direction")
    reason = clean_text("reason", reason, limits.REASON_LENGTH, required=False)
    memory = access.get_memory(actor, memory.pk)
    if memory.repository:
        require_fact_writer(actor, memory.repository)
    else:
        Standing.of(actor).require(Kind.PREFERENCES, write=True)
    is_up = direction == Vote.Direction.UP
    sighting = _new_evidence(memory, ref, upload) if is_up else None
    if sighting and memory.status == Status.REPLACED:
        detail = f"Memory {memory.pk} was replaced by {memory.successor_id}. Vote on that one."
        raise Conflict(detail)
    with audited():
        memory = access.pick(Memory.objects.with_levels(), memory.pk)
        steps.cast_vote(actor, memory, direction, reason)
        if is_up:
            memory.last_used_at = timezone.now()
        elif _is_voted_out(memory):
            steps.set_holds(actor, memory, [Hold.DOWNVOTED])
        if sighting and steps.add_evidence(actor, memory, sighting):
            steps.log_memory(actor, "confirm", memory, commit=sighting.commit)
        shelve(memory)
    return memory


def _new_evidence(memory: Memory, ref: str, upload: Upload | None) -> Sighting | None:
    if memory.repository is None:
        return None
    if upload:
        # A client with nothing to send has found the stored evidence in its working tree.
        return receive(memory.repository, upload) if upload.items else None
    code = code_at(memory.repository, ref, patience=PATIENTLY)
    return sight_again(code, memory) if code.mirror else None


def _is_voted_out(memory: Memory) -> bool:
    if memory.status != Status.ACTIVE or memory.pinned:
        return False
    # A preference has one voter, whose own agent has just found it wrong.
    needed = DOWNVOTES_FOR_REVIEW if memory.repository else 1
    return (
        memory.weight < 0 and memory.votes.filter(direction=Vote.Direction.DOWN).count() >= needed
    )
