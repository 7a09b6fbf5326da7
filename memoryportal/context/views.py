"""The pages of the breakdown and of the index."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django import forms
from django.http import HttpRequest, HttpResponse

from facts import limits, semantics
from facts.delivery.checking import Json
from facts.forms.trials import CODE
from facts.mirrors.links import web_url
from facts.views.base import FactsPage
from facts.views.highlighting import highlighted
from memoryportal.context.advice import advise
from memoryportal.context.api import PATH_LENGTH
from memoryportal.context.index.searching import Hit, search
from memoryportal.context.index.status import State, last_fetched, status_of
from memoryportal.context.measuring import measure
from memoryportal.context.window.breakdown import DEFAULT_WINDOW, LABELS, MAX_WINDOW, MIN_WINDOW
from policies.vocabulary import Right, Surface

TONES = {"instructions": "blue", "facts": "green", "preferences": "purple", "tools": "yellow"}
# The least width of a part that is not empty, in percent, so that it can be seen.
VISIBLE = 0.4


class BreakdownForm(forms.Form):
    path = forms.CharField(
        required=False,
        max_length=PATH_LENGTH,
        widget=forms.TextInput({**CODE, "placeholder": "a file or folder"}),
    )
    surface = forms.ChoiceField(choices=Surface.choices)
    window = forms.IntegerField(
        label="Window in tokens", min_value=MIN_WINDOW, max_value=MAX_WINDOW
    )


class SearchForm(forms.Form):
    q = forms.CharField(label="Search the code", required=False, max_length=limits.QUERY_LENGTH)
    path = forms.CharField(required=False, max_length=PATH_LENGTH)


class Part(NamedTuple):
    """`start` and `width` place it on the bar. They and `share` are in percent of the window."""

    label: str
    tone: str
    tokens: int | None
    share: float
    start: float
    width: float


class BreakdownPage(FactsPage):
    template_name = "context/breakdown.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        given = {name: value for name, value in request.GET.items() if value}
        form = BreakdownForm({"surface": Surface.CLI.value, "window": DEFAULT_WINDOW} | given)
        if not form.is_valid():
            return self.show(form=form)
        found = measure(self.actor, self.repository, **form.cleaned_data)
        return self.show(
            form=form,
            found=found,
            parts=list(_parts(found)),
            obstacle="" if found["commit"] else last_fetched(self.repository).obstacle,
            advice=advise(self.actor, self.repository) if self.curates else None,
        )


class SearchPage(FactsPage):
    template_name = "context/search.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form, status = SearchForm(request.GET), status_of(self.repository)
        shown = {"form": form, "status": status, "sets_policy": Right.SET_POLICY in self.rights}
        is_searchable = status.state in (State.BUILDING, State.READY)
        if not (is_searchable and form.is_valid() and form.cleaned_data["q"]):
            return self.show(**shown)
        asked = form.cleaned_data
        found = search(self.actor, self.repository, asked["q"], paths=[asked["path"]])
        mirror = last_fetched(self.repository).mirror
        hits = [_excerpt(hit, mirror.url if mirror else "", found.commit) for hit in found.hits]
        return self.show(**shown, found=found, hits=hits, ranking=semantics.ranking())


def _parts(found: Json) -> Iterator[Part]:
    start = 0.0
    for name, tokens in found["tokens"].items():
        share = 100 * (tokens or 0) / found["window"]
        width = min(max(share, VISIBLE), 100 - start) if tokens else 0
        yield Part(LABELS[name], TONES[name], tokens, share, round(start, 2), round(width, 2))
        start += width


def _excerpt(hit: Hit, remote: str, commit: str | None) -> Json:
    return hit._asdict() | {
        "rows": list(enumerate(highlighted(hit.path, hit.text.split("\n")), hit.start)),
        "url": web_url(remote, commit, hit.path, hit.start, hit.end) if remote and commit else None,
    }
