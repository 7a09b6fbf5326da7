"""Reviewing a change in the mirror against the repository's facts."""

from facts import access, usage
from facts.actions.repositories import require_mirror
from facts.delivery.packing import Candidate
from facts.delivery.review import Reviewed, review_candidates, touched
from facts.evidence import stored_evidence
from facts.mirrors import syncing
from facts.mirrors.git import FetchError
from facts.mirrors.reading import LONG_WAIT, RepositoryCode, code_at
from facts.models import Memory, Mirror, Status
from facts.presenting import memory_json
from facts.types import Json
from policies.actors import Actor, System
from policies.deciding import read, slow_step
from policies.errors import Forbidden, Invalid, Unavailable
from policies.models import Repository
from policies.resolve import code_review_verdict

CHECKED_AT_ONCE = 2_000


@read
def review_change(*, actor: Actor | System, repository: Repository, base: str, head: str) -> Json:
    """Fetch, then compare `head` with its merge base. A blank `base` is the default branch.

    The portal itself reviews as the `code_review` surface.
    """
    if isinstance(actor, System):
        if not (verdict := code_review_verdict(repository.chain)).allowed:
            raise Forbidden(verdict.detail, code=verdict.code)
        facts = access.live_facts(repository)
    else:
        facts = access.visible_facts(actor, repository)
    facts = facts.filter(status=Status.ACTIVE).exclude(pk__in=access.excluded_ids(repository))
    mirror = _fetched(repository)
    target, after = code_at(repository, base), code_at(repository, head)
    fork = syncing.local_copy(mirror).merge_base(target.commit or "", after.commit or "")
    if not fork or not after.commit:
        raise Invalid("base and head share no history. Check the two refs.", field="base")
    before = RepositoryCode(repository, mirror, fork)
    reviewed, stale = slow_step(
        (fork, after.commit, after.excluded_paths),
        lambda: (_compare(before, after, list(facts)), after.stale_instructions(before)),
    )
    # A fact may have been deleted while git worked.
    found = facts.filter(pk__in=[one["memory"]["id"] for one in reviewed.findings])
    kept = set(found.values_list("pk", flat=True))
    findings = [one for one in reviewed.findings if one["memory"]["id"] in kept]
    usage.record_use(actor, repository, kept.intersection(reviewed.live_ids))
    commits = {"base": target.commit, "merge_base": fork, "head": after.commit}
    return {"findings": findings, "stale_instructions": stale, **commits}


def _compare(before: RepositoryCode, after: RepositoryCode, facts: list[Memory]) -> Reviewed:
    assert before.mirror and before.commit and after.commit
    changed = set(syncing.local_copy(before.mirror).changed_paths(before.commit, after.commit))
    affected = []
    with before.checker() as checker:
        for start in range(0, len(facts), CHECKED_AT_ONCE):
            batch = facts[start : start + CHECKED_AT_ONCE]
            evidence_sets = stored_evidence([fact.pk for fact in batch])
            for at in touched(checker, [evidence_sets[fact.pk] for fact in batch], changed):
                affected.append(Candidate(memory_json(batch[at]), evidence_sets[batch[at].pk]))
    with before.tree() as old, after.tree() as new:
        assert old and new
        return review_candidates(old, new, affected)


def _fetched(repository: Repository) -> Mirror:
    mirror = require_mirror(repository)
    try:
        syncing.sync(mirror, LONG_WAIT)
    except FetchError as error:
        # A review of yesterday's branch would pass what today's breaks.
        detail = f"The review needs a fresh fetch, which failed: {error}"
        raise Unavailable(detail, code="mirror_unavailable") from error
    return mirror
