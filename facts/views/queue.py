"""The review queue, the page that decides on a near match, and the list of rejections."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse

from facts.actions import curate, effects, settle
from facts.batches import waiting_batches
from facts.evidence import CheckedFact, check_facts, stored_evidence
from facts.forms.filters import QueueFilter
from facts.mirrors.reading import RepositoryCode, code_at
from facts.models import EvidenceSet, Hold, Memory, Rejection, Status, Vote
from facts.models.memory import MemoryQuerySet
from facts.views.base import FactsPage, state_of, template_column
from facts.views.excerpts import Excerpt, open_excerpt_reader
from facts.views.sidebar import queue_length
from policies import resolve
from policies.errors import Invalid
from policies.views.base import ConfirmPage, FormsPage, Question
from policies.views.tables import (
    BulkAction,
    Column,
    Empty,
    SelectColumn,
    Table,
    TablePage,
    TimeColumn,
    actions_column,
    posted_row,
)
from policies.vocabulary import Right


@dataclass(frozen=True)
class QueueEntry:
    """What an admin needs to judge one pending fact."""

    check: CheckedFact
    neighbours: list[Memory]
    would_replace: Memory | None
    objections: list[Vote]
    excerpts: list[Excerpt]
    # The waiting facts that were stored later, and are close to this one.
    repeats: Sequence[Memory] = ()

    @property
    def state(self) -> str:
        return state_of(self.check)


class QueueTable(Table):
    pk = SelectColumn("subject")
    entry = template_column("queue_entry", "Oldest first", orderable=False)

    class Meta:
        row_attrs = {"class": "queue-row"}

    entries: dict[int, QueueEntry]


class QueuePage(TablePage, FactsPage):
    right = Right.CURATE_FACTS

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(
            waiting=queue_length(self.repository),
            review=resolve.review(self.repository.chain),
            **context,
        )


class Queue(QueuePage):
    template_name = "facts/queue.html"
    table_class, filterset_class, per_page = QueueTable, QueueFilter, 20

    @cached_property
    def code(self) -> RepositoryCode:
        return code_at(self.repository)

    @cached_property
    def confirmed(self) -> list[Memory]:
        """The active facts with new evidence that waits for an admin, oldest first."""
        active = self.facts.filter(status=Status.ACTIVE)
        return list(active.with_waiting_evidence().order_by("pk")[: self.per_page])

    def get_empty(self) -> Empty:
        title = "Nothing else to review" if self.confirmed else "Nothing to review"
        text = "Near matches, and facts that the review policy holds back, will wait here."
        url = self.level.page_url("facts")
        return Empty("inbox", title, text, "Browse the facts", url)

    def rows(self) -> MemoryQuerySet:
        return self.facts.filter(status=Status.PENDING).prefetch_related("author").order_by("pk")

    def bulk_actions(self) -> Sequence[BulkAction]:
        return [
            # Approve at the displayed commit, so that the evidence is the code the admin saw.
            BulkAction("Approve", self.action_url("approve", ref=self.code.commit), "check"),
            BulkAction("Reject", self.action_url("reject"), "ban", danger=True),
            BulkAction("Delete", self.action_url("delete"), "trash", danger=True),
        ]

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        context = super().get_context_data(**context)
        table = context["table"]
        table.entries = self._entries([row.record for row in table.page.object_list])
        context["confirmed"] = self.confirmed
        context["batches"] = list(map(_batch, waiting_batches(self.repository)))
        return context | {"urls": {one.label.lower(): one.url for one in context["bulk_actions"]}}

    def _entries(self, facts: list[Memory]) -> dict[int, QueueEntry]:
        ids = [fact.pk for fact in facts]
        near = {id for fact in facts for id in (*fact.similar_ids, fact.proposed_for_id or 0)}
        others = self.facts.exclude(status=Status.REPLACED).in_bulk(near)
        evidence_sets, objections = stored_evidence(ids), defaultdict(list)
        downvotes = Vote.objects.filter(memory__in=ids, direction=Vote.Direction.DOWN)
        for vote in downvotes.select_related("user"):
            objections[vote.memory_id].append(vote)
        checks, later = check_facts(self.code, facts), self._later_repeats(ids)
        uploads = EvidenceSet.objects.filter(memory__in=ids, is_quotable=False)
        unread = set(uploads.values_list("memory", flat=True))
        with open_excerpt_reader(self.code) as reader:
            return {
                fact.pk: QueueEntry(
                    check,
                    [others[id] for id in fact.similar_ids if id in others],
                    others.get(fact.proposed_for_id),
                    objections[fact.pk],
                    reader.excerpts_for(check, evidence_sets[fact.pk])
                    if {Hold.IMPORTED, Hold.LEARNED}.intersection(fact.holds) or fact.pk in unread
                    else [],
                    later[fact.pk],
                )
                for fact, check in zip(facts, checks, strict=True)
            }

    def _later_repeats(self, ids: list[int]) -> dict[int, list[Memory]]:
        waiting = self.facts.filter(status=Status.PENDING).exclude(similar_ids=[])
        repeats = defaultdict(list)
        for fact in waiting.only("repository", "subject", "fact", "similar_ids").order_by("pk"):
            for id in set(fact.similar_ids).intersection(ids):
                repeats[id].append(fact)
        return repeats


def _batch(facts: list[Memory]) -> dict[str, Any]:
    """One click approves no fact that is risky, doubted or would replace another."""
    plain = {Hold.LEARNED, Hold.POLICY, Hold.ATTESTED}
    approvable = [
        fact for fact in facts if plain.issuperset(fact.holds) and not fact.proposed_for_id
    ]
    return {
        "first": facts[0],
        "count": len(facts),
        "held_back": len(facts) - len(approvable),
        "ids": ",".join(str(fact.pk) for fact in facts),
        "approvable": ",".join(str(fact.pk) for fact in approvable),
    }


class NearMatch(ConfirmPage, FactsPage):
    right = Right.CURATE_FACTS
    template_name = "facts/near_match.html"

    def prepare(self) -> None:
        super().prepare()
        ids = self.fact.pk, posted_row(self.request, self.facts).pk
        _, self.neighbour = settle.near_match(self.actor, self.repository, *ids)
        if (how := self.request.GET.get("as")) not in ("same", "replacement"):
            raise Invalid("Choose in the review queue how the two facts relate.")
        self.replaces = how == "replacement"

    def question(self) -> Question:
        queue = self.level.page_url("queue")
        if self.replaces:
            text = "The new fact is approved, and takes the place of the stored one."
            return Question("Replace the stored fact?", text, "Replace it", queue, danger=False)
        text = "The new fact is deleted as a repeat. The other stays, and its clock starts again."
        return Question("Do both say the same?", text, "Keep the stored fact", queue, danger=False)

    def effects(self) -> list[str]:
        return list(effects.of_replacing(self.neighbour)) if self.replaces else []

    def perform(self) -> HttpResponse:
        act = settle.settle_as_replacement if self.replaces else settle.settle_as_same
        id, neighbour_id = self.fact.pk, self.neighbour.pk
        act(actor=self.actor, repository=self.repository, id=id, neighbour_id=neighbour_id)
        kept = id if self.replaces else neighbour_id
        return self.done(f"Decided in favour of fact {kept}.", self.level.page_url("queue"))


class RejectionTable(Table):
    fact = template_column("rejection", "Fact", attrs={"td": {"class": "text-cell"}})
    note = Column("Reason", default="None given", attrs={"td": {"class": "text-cell"}})
    rejected_by = Column("By", default="A deleted account")
    created_at = TimeColumn("Rejected")
    actions = actions_column("facts/cells/lift.html")

    class Meta:
        orderable = False


class Rejections(FormsPage, QueuePage):
    template_name = "facts/rejections.html"
    table_class = RejectionTable

    def get_empty(self) -> Empty:
        text = "Reject a fact to delete it and keep agents from storing the same text again."
        url = self.level.page_url("facts")
        return Empty("ban", "Nothing is rejected", text, "Browse the facts", url)

    def rows(self) -> QuerySet[Rejection]:
        return self.repository.rejections.select_related("rejected_by")

    def post_lift(self) -> HttpResponse:
        rejection = posted_row(self.request, self.rows())
        curate.lift_rejection(actor=self.actor, repository=self.repository, id=rejection.pk)
        return self.done("The rejection is lifted. Agents may store that text again.")
