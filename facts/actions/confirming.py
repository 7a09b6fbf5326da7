"""Adding evidence to a stored fact. The steps run inside the caller's `audited()`.

An evidence set is a snapshot of the fact's whole list of places, for one wording. It verifies the
fact only while its status is `current`.
"""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

from audit.chain import audited
from facts import access, limits, snapshots
from facts.actions import steps
from facts.citations import Citation, Evidence
from facts.cited_lines import is_mismatch
from facts.evidence import CapturedEvidence, looks_risky, place_json, refuse_excluded
from facts.models import EvidenceSet, Hold, Memory, Status
from facts.search.versions import save_and_reindex
from policies import resolve
from policies.access import require, rights
from policies.actors import Actor
from policies.deciding import action
from policies.erasure import scrub_after_commit
from policies.errors import Conflict, NotFound
from policies.models import Repository
from policies.vocabulary import Review, Right

CURRENT, WAITING, OUTDATED = EvidenceSet.Status
EVIDENCE_WAITS = (
    "The new evidence waits for an admin. Until it is accepted, the fact is withheld where its "
    "cited code has changed."
)


class Taken(Enum):
    """What became of evidence that was offered for a stored fact."""

    YES = auto()
    WAITS_FOR_ADMIN = auto()
    CITES_OTHER_PLACES = auto()


def add_evidence(actor: Actor, fact: Memory, captured: CapturedEvidence) -> Taken:
    """Add an evidence set, and keep the older ones for older branches. The caller saves."""
    sets = list(fact.evidence_sets.all())
    current = [one.evidence for one in sets if one.status == CURRENT]
    cited = list(map(Citation.from_json, fact.citations))
    words = {place for place in cited if place.is_attested}
    has_new_words = any(place.is_attested and place not in words for place in captured.places)
    if words and (has_new_words or set(captured.places) <= words < set(cited)):
        # An admin approved the stored words, together with any code that they came with.
        return Taken.CITES_OTHER_PLACES
    if not (captured.is_whole_list or has_new_words or _mends_mismatch(fact, captured.evidence)):
        known = current or [one.evidence for one in sets if one.status == OUTDATED]
        if not (evidence := _snapshot(known, cited, captured.evidence)):
            return Taken.CITES_OTHER_PLACES
        captured = replace(captured, evidence=evidence)
    if captured.evidence in current:
        return Taken.YES
    if has_new_words:
        _hold_as_attested(actor, fact)
    elif _needs_admin(actor, fact):
        if not captured.is_whole_list and any(
            snapshots.has_same_code(one, captured.evidence) for one in current
        ):
            return Taken.YES
        if not any(snapshots.is_bump_in_step(fact.fact, one, captured.evidence) for one in current):
            _propose(actor, fact, captured, [one for one in sets if one.status == WAITING])
            return Taken.WAITS_FOR_ADMIN
    _make_current(actor, fact, steps.create_evidence_set(actor, fact, captured))
    return Taken.YES


def outdate_evidence(fact: Memory, kept_id: int | None) -> None:
    """The wording has changed. Only the set that the editor saw beside it goes on verifying it."""
    if fact.evidence_sets.filter(status=WAITING).delete()[0]:
        scrub_after_commit()
    fact.evidence_sets.exclude(pk=kept_id or 0).update(status=OUTDATED)
    fact.state_key = ""


def accept_waiting(actor: Actor, fact: Memory, waiting: EvidenceSet) -> None:
    """An admin has read the lines, so agents may be shown them unless they look risky."""
    assert fact.repository is not None
    refuse_excluded(fact.repository, (item.path for item in waiting.evidence))
    waiting.status, waiting.is_quotable = CURRENT, not looks_risky(waiting.items)
    waiting.save()
    _make_current(actor, fact, waiting)


@action
def decide_evidence(
    *, actor: Actor, repository: Repository, id: int, evidence_id: int, accept: bool
) -> None:
    """Accept or dismiss an evidence set that waits for an admin."""
    require(actor, repository, Right.CURATE_FACTS)
    with audited():
        fact = access.pick(access.live_facts(repository), id)
        waiting = fact.evidence_sets.filter(pk=evidence_id, status=WAITING).first()
        if waiting is None:
            raise NotFound("This evidence no longer waits. Reload the page.")
        if accept:
            accept_waiting(actor, fact, waiting)
            save_and_reindex(fact)
        else:
            waiting.delete()
            steps.log_memory(actor, "dismiss_evidence", fact)
            scrub_after_commit()


def _snapshot(
    known: Sequence[Sequence[Evidence]], cited: Sequence[Citation], new: Sequence[Evidence]
) -> tuple[Evidence, ...] | None:
    """Returns the part of `new` that cites the fact's places, or None if it lacks one of them."""
    if not known:
        return snapshots.for_places(cited, new, snapshots.is_same_file)
    found = (snapshots.for_places(one, new, snapshots.is_same_place) for one in known)
    return max(filter(None, found), key=len, default=None)


def _mends_mismatch(fact: Memory, evidence: Sequence[Evidence]) -> bool:
    is_marked = fact.citation_mismatch and not fact.is_protected
    return is_marked and not is_mismatch(fact.fact, evidence)


def _needs_admin(actor: Actor, fact: Memory) -> bool:
    """New evidence serves a fact on code that no admin has seen, so it is reviewed like a fact."""
    assert fact.repository is not None
    is_reviewed = resolve.review(fact.repository.chain) == Review.ALL
    is_guarded = fact.is_protected or (is_reviewed and fact.status == Status.ACTIVE)
    return is_guarded and Right.CURATE_FACTS not in rights(actor, fact.repository)


def _propose(
    actor: Actor, fact: Memory, captured: CapturedEvidence, waiting: Sequence[EvidenceSet]
) -> None:
    if any(snapshots.has_same_code(one.evidence, captured.evidence) for one in waiting):
        return
    for oldest in waiting[limits.WAITING_EVIDENCE_SETS - 1 :]:
        oldest.delete()
    steps.create_evidence_set(actor, fact, captured, WAITING)
    steps.log_memory(actor, "propose_evidence", fact, commit=captured.commit)


def _make_current(actor: Actor, fact: Memory, new: EvidenceSet) -> None:
    others = list(fact.evidence_sets.exclude(pk=new.pk))
    answered = [one for one in others if snapshots.has_same_code(one.evidence, new.evidence)]
    doomed = [one for one in answered if one.status == WAITING]
    if _mends_mismatch(fact, new.evidence):
        # The wrong lines would go on vouching for the fact.
        doomed += [one for one in others if is_mismatch(fact.fact, one.evidence)]
    kept = [one for one in others if one.status != WAITING and one not in doomed]
    # The first set stays, and so does the one that last verified the fact on the default branch.
    spare = [one for one in kept[:-1] if one.pk != fact.held_by]
    if (surplus := len(kept) + 1 - limits.EVIDENCE_SETS) > 0:
        doomed += spare[-surplus:]
    EvidenceSet.objects.filter(pk__in=[one.pk for one in doomed]).delete()
    fact.citation_mismatch = not fact.is_protected and is_mismatch(fact.fact, new.evidence)
    if new.is_quotable:
        fact.citations = list(map(place_json, new.evidence))
    fact.add_paths(item.path for item in new.evidence)
    fact.state_key = fact.client_doubt = ""
    steps.log_memory(actor, "confirm", fact, commit=new.commit)


def _hold_as_attested(actor: Actor, fact: Memory) -> None:
    """A person's word would keep the fact in use whatever its code does, so an admin decides."""
    assert fact.repository is not None
    if fact.is_protected and Right.CURATE_FACTS not in rights(actor, fact.repository):
        raise Conflict(
            f"An admin stands behind fact {fact.pk} and its cited code. Cite code for it, or ask "
            "an admin to attest it on its page."
        )
    steps.set_holds(actor, fact, [*fact.holds, Hold.ATTESTED])
