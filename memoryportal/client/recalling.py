"""A recall from here: the portal ranks, the working tree decides, and the portal hears of it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from facts import limits
from facts.citations import WorkingTree
from facts.delivery.checking import Checker
from facts.delivery.packing import Batch, Candidate, Packed, check_and_pack
from memoryportal.client import Json
from memoryportal.client.workspace import Workspace
from policies.errors import Refusal
from policies.globs import matcher

NO_REMOTE = {
    "code": "unknown_remote",
    "level": "repository",
    "detail": "This checkout has no remote, so no facts were looked for. Name the repository "
    "with --repo, or for good with `git config memoryportal.repo ORG/NAME`.",
    "fix_url": "",
}


class Offer:
    """What the portal has for a question, before any check. `reply` is its first page."""

    def __init__(
        self, workspace: Workspace, question: Json, redact: Callable[[str], str] = str
    ) -> None:
        self._workspace, self._redact = workspace, redact
        self._question = question | workspace.identity
        self.reply = workspace.portal.post("/recall/candidates", self._question)

    @cached_property
    def tree(self) -> WorkingTree | None:
        checkout = self._workspace.checkout
        is_excluded = matcher(self.reply["excluded_paths"])
        return WorkingTree(checkout.root, is_excluded) if checkout else None

    @cached_property
    def checker(self) -> Checker:
        return Checker(self.tree, redact=self._redact)

    def batches(self) -> Iterator[Batch]:
        """Each is larger than the last, for a branch on which few facts hold."""
        reply, seen = self.reply, set[int]()
        budget = max(self._question.get("budget") or 0, limits.DEFAULT_BUDGET)
        while True:
            # A store between two pages shifts the second.
            new = [one for one in reply["candidates"] if one["memory"]["id"] not in seen]
            seen.update(one["memory"]["id"] for one in new)
            yield Batch(list(map(Candidate.from_json, new)), reply["remaining"])
            if reply["next_offset"] is None:
                return
            budget = min(4 * budget, limits.MAX_BUDGET)
            further = {"offset": reply["next_offset"], "budget": budget, "limit": None}
            reply = self._workspace.portal.post("/recall/candidates", self._question | further)

    def pack(
        self, batches: Iterator[Batch] | None = None, preferences: Sequence[Json] | None = None
    ) -> Packed:
        """All that is offered, unless a choice of it is given."""
        return check_and_pack(
            self.batches() if batches is None else batches,
            self.reply["preferences"] if preferences is None else preferences,
            self.checker,
            budget=self._question.get("budget", limits.DEFAULT_BUDGET),
            limit=self._question.get("limit"),
            can_write=self.reply["can_write"],
        )

    def note_use(self, ids: Collection[int]) -> None:
        """A lost report only leaves the clocks running, which is no reason to withhold memory."""
        if ids:
            with suppress(Refusal):
                used = {"repo": self.reply["repo"], "ids": list(ids)}
                self._workspace.portal.post("/recall/uses", used)


def recall(workspace: Workspace, question: Json) -> Json:
    """The reply of `POST /recall`. Outside a checkout, the portal checks against its mirror."""
    question = question | {"paths": workspace.tree_paths(map(str, question.get("paths", ())))}
    if workspace.checkout is None:
        return workspace.portal.post("/recall", question | workspace.identity)
    offer = Offer(workspace, question, _redact)
    packed = offer.pack()
    offer.note_use(packed.delivered_ids)
    notices = offer.reply["notices"] + [NO_REMOTE] * (workspace.identity.get("remotes") == [])
    notices += [packed.unchecked_notice()] if packed.unchecked else []
    commit = offer.tree and offer.tree.commit
    return packed.as_json(offer.reply["ranking"], notices) | {"commit": commit}


def _redact(lines: str) -> str:
    # Imported late: hooks show no code, and cannot afford the scanner.
    from facts.secrets import redact

    return redact(lines)
