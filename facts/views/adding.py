"""The page that adds a fact by hand, or cites one anew. Each button posts the whole form."""

import json
import posixpath
from functools import cached_property
from itertools import groupby
from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict

from facts import access
from facts.actions import curate, saving, store
from facts.actions.confirming import EVIDENCE_WAITS, Taken
from facts.citations import Citation, Location, State, parse_citations
from facts.citations.source import SourceFile
from facts.drafts import Draft, refusing_bad_citations
from facts.evidence import capture_evidence
from facts.forms.adding import AssertionForm, WordingForm
from facts.mirrors.reading import RepositoryCode, code_at
from facts.models import Memory, Status
from facts.search import semantics
from facts.search.versions import search_index
from facts.views.base import FactsPage
from facts.views.excerpts import Excerpt, ExcerptReader, file_rows, open_excerpt_reader
from policies.errors import Invalid, NotFound
from policies.validation import whole_number
from policies.views.base import refusals_on
from policies.vocabulary import Right

SHOWN_FILES = 30
SHOWN_LINES = 300
WORDING = ("subject", "fact", "reason", "applies_to", "always")


class AddFact(FactsPage):
    right = Right.WRITE_FACTS
    template_name = "facts/add.html"

    @cached_property
    def code(self) -> RepositoryCode:
        """The commit at which the page was opened, so that a push cannot shift the picked lines."""
        return code_at(self.repository, self.request.POST.get("ref", "")[:64])

    @cached_property
    def cited_anew(self) -> Memory | None:
        if not (id := whole_number(self.request.GET.get("anew", ""))):
            return None
        if fact := self.facts.filter(pk=id, status=Status.ACTIVE).first():
            return fact
        raise NotFound("No such fact. It may have expired or been replaced.")

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        old = self.cited_anew
        form = WordingForm(initial={name: getattr(old, name) for name in WORDING} if old else None)
        return self._show(form, AssertionForm(), [])

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        posted, cited = request.POST, []
        assertions = AssertionForm(posted)
        if assertions.is_valid():
            with refusals_on(assertions):
                cited = _parsed(posted.getlist("cite"))
                cited = [one for one in cited if _as_value(one) != posted.get("remove")]
                added = _parsed([*_ticked(posted), *assertions.citations()])
                if added:
                    capture_evidence(self.repository, added, self.code.commit or "")
                cited, assertions = _parsed(list(map(_as_value, cited + added))), AssertionForm()
        form, near = WordingForm(posted), []
        if posted.get("do") != "save" or assertions.errors:
            # Shown as typed, with no complaint about what is still missing.
            typed = {name: posted.get(name, "") for name in WORDING}
            return self._show(WordingForm(initial=typed), assertions, cited)
        if form.is_valid():
            with refusals_on(form):
                draft = Draft.of(**form.cleaned_data, citations=list(map(_as_value, cited)))
                if not cited:
                    raise Invalid("Add evidence: pick lines of a file, or say who vouches for it.")
                settlement = self._settlement()
                if settlement or not (near := self._near(draft)):
                    return self._save(draft, settlement or saving.DISTINCT)
        return self._show(form, assertions, cited, near=near)

    def _settlement(self) -> saving.Settlement:
        if self.cited_anew:
            return saving.Settlement(same_as=self.cited_anew.pk)
        how, _, id = self.request.POST.get("relation", "").partition(":")
        named = {how: whole_number(id) or 0} if how in ("same_as", "replaces") else {}
        return saving.Settlement(named.get("same_as"), named.get("replaces"), how == "distinct")

    def _near(self, draft: Draft) -> list[Memory]:
        vector = semantics.query_vector(draft.fact)
        ids = search_index(self.repository).near(draft.fact, vector, saving.NEIGHBOURS)
        active = self.facts.filter(pk__in=ids, status=Status.ACTIVE)
        shown = active.exclude(pk__in=access.excluded_ids(self.repository))
        return sorted(shown, key=lambda fact: ids.index(fact.pk))

    def _save(self, draft: Draft, settlement: saving.Settlement) -> HttpResponse:
        asked: dict[str, Any] = {"actor": self.actor, "repository": self.repository}
        ref = self.code.commit or ""
        stored = store.store_fact(**asked, draft=draft, ref=ref, settlement=settlement)
        fact = stored.memory
        if stored.taken == Taken.WAITS_FOR_ADMIN:
            return self.done(EVIDENCE_WAITS, fact.get_absolute_url())
        if stored.taken == Taken.CITES_OTHER_PLACES and (self.cited_anew or not settlement.same_as):
            raise Invalid(
                f"This evidence was not taken: fact {fact.pk} cites other places, or other "
                "words of a person. Use Cite it anew on its page, and cite all of its places."
            )
        if self.curates:
            # The admin who would review it has just written it.
            curate.approve_facts(**asked, ids=[fact.pk])
        elif fact.status == Status.PENDING:
            return self.done("Saved. It waits for an admin.", self.level.page_url("facts"))
        return self.done("Saved. Agents get it from now on.", fact.get_absolute_url())

    def _show(
        self, form: WordingForm, assertions: AssertionForm, cited: list[Citation], **context: Any
    ) -> HttpResponse:
        posted = self.request.POST
        query = posted.get("q", "")[:200]
        with open_excerpt_reader(self.code) as reader:
            paths = reader.tree.paths() if reader.tree else []
            found = _matching(paths, query) if posted.get("do") == "find" else None
            return self.show(
                form=form,
                assertions=assertions,
                cited=[(_as_value(one), _excerpt(reader, one)) for one in cited],
                query=query,
                found=found and found[:SHOWN_FILES],
                found_count=None if found is None else len(found),
                file=_file(reader, *posted.get("open", "").partition(":")[::2]),
                **context,
            )


def _as_value(citation: Citation) -> str:
    return json.dumps(citation.to_json())


def _parsed(values: list[str]) -> list[Citation]:
    with refusing_bad_citations():
        return [one for one in parse_citations(values) if isinstance(one, Citation)]


def _ticked(posted: QueryDict) -> list[str]:
    """A citation for each run of ticked lines."""
    numbers = sorted({whole_number(line) or 0 for line in posted.getlist("line")})
    runs = (list(run) for _, run in groupby(enumerate(numbers), lambda one: one[1] - one[0]))
    return [_as_value(Citation(posted.get("path", ""), run[0][1], run[-1][1])) for run in runs]


def _matching(paths: list[str], query: str) -> list[str]:
    """The paths with every word, those with it in their name first."""
    words = query.casefold().replace("\\", "/").split()
    found = (path for path in paths if all(word in path.casefold() for word in words))

    def rank(path: str) -> tuple[int, int, str]:
        name = posixpath.basename(path).casefold()
        return -sum(word in name for word in words), path.count("/"), path

    return sorted(found, key=rank)


def _excerpt(reader: ExcerptReader, cited: Citation) -> Excerpt:
    state = State.attested if cited.is_attested else State.verified
    state = state if reader.tree or cited.is_attested else State.unchecked
    return reader.today(Location(state, cited.path, cited.start, cited.end, cited.assertion))


def _file(reader: ExcerptReader, first: str, path: str) -> dict[str, Any] | None:
    """One page of a file's lines, from line `first`."""
    data = reader.tree.read(path) if reader.tree and path else None
    if data is None:
        return None
    source, start = SourceFile(path, data), whole_number(first) or 1
    end = min(start + SHOWN_LINES - 1, len(source.lines))
    return {
        "path": path,
        "rows": file_rows(source, start, end),
        "earlier": max(start - SHOWN_LINES, 1) if start > 1 else 0,
        "later": end + 1 if end < len(source.lines) else 0,
    }
