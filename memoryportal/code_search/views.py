"""The code search page of a repository."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from facts import limits
from facts.mirrors.links import web_url
from facts.search import semantics
from facts.types import Json
from facts.views.base import FactsPage
from facts.views.highlighting import highlighted
from memoryportal.code_search.api import PATH_LENGTH
from memoryportal.code_search.searching import Hit, search
from memoryportal.code_search.status import IndexState, last_fetched, status_of
from policies.vocabulary import Right


class SearchForm(forms.Form):
    q = forms.CharField(label="Search the code", required=False, max_length=limits.QUERY_LENGTH)
    path = forms.CharField(required=False, max_length=PATH_LENGTH)


class SearchPage(FactsPage):
    template_name = "code_search/search.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form, status = SearchForm(request.GET), status_of(self.repository)
        shown = {"form": form, "status": status, "sets_policy": Right.SET_POLICY in self.rights}
        is_searchable = status.state in (IndexState.BUILDING, IndexState.READY)
        if not (is_searchable and form.is_valid() and form.cleaned_data["q"]):
            return self.show(**shown)
        asked = form.cleaned_data
        found = search(self.actor, self.repository, asked["q"], paths=[asked["path"]])
        mirror = last_fetched(self.repository).mirror
        hits = [_excerpt(hit, mirror.url if mirror else "", found.commit) for hit in found.hits]
        return self.show(**shown, found=found, hits=hits, ranking=semantics.ranking())


def _excerpt(hit: Hit, remote: str, commit: str | None) -> Json:
    return hit._asdict() | {
        "rows": list(enumerate(highlighted(hit.path, hit.text.split("\n")), hit.start)),
        "url": web_url(remote, commit, hit.path, hit.start, hit.end) if remote and commit else None,
    }
