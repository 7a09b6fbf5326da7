"""The page that shows what fills an agent's context window."""

from collections.abc import Iterator
from threading import Lock
from typing import Any, NamedTuple

from cachetools import LRUCache, cached
from django import forms
from django.http import HttpRequest, HttpResponse

from facts.forms.refs import CODE_INPUT_ATTRS
from facts.mirrors.reading import RepositoryCode, code_at
from facts.types import Json
from facts.views.base import FactsPage
from memoryportal.code_search.status import last_fetched
from memoryportal.context.advice import advise
from memoryportal.context.api import PATH_LENGTH
from memoryportal.context.measuring import measure_context
from memoryportal.protocol.window.breakdown import DEFAULT_WINDOW, LABELS, MAX_WINDOW, MIN_WINDOW
from policies.vocabulary import Surface

TONES = {"instructions": "blue", "facts": "green", "preferences": "purple", "tools": "yellow"}
# A segment that is not empty is at least this wide, in percent, so that it can be seen.
VISIBLE = 0.4


class BreakdownForm(forms.Form):
    path = forms.CharField(
        required=False,
        max_length=PATH_LENGTH,
        widget=forms.TextInput({**CODE_INPUT_ATTRS, "placeholder": "a file or folder"}),
    )
    surface = forms.ChoiceField(choices=Surface.choices)
    window = forms.IntegerField(
        label="Window in tokens", min_value=MIN_WINDOW, max_value=MAX_WINDOW
    )


class Part(NamedTuple):
    """One segment of the bar. `share`, `start` and `width` are in percent of the window."""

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
        found = measure_context(self.actor, self.repository, **form.cleaned_data)
        return self.show(
            form=form,
            found=found,
            parts=list(_parts(found)),
            obstacle="" if found["commit"] else last_fetched(self.repository).why_unavailable,
            stale=_stale(code_at(self.repository)) if found["commit"] else [],
            advice=advise(self.actor, self.repository) if self.curates else None,
        )


# Finding them walks the whole history.
@cached(LRUCache(64), key=lambda code: (code.folder, code.commit, code.excluded_paths), lock=Lock())
def _stale(code: RepositoryCode) -> list[Json]:
    return code.stale_instructions()


def _parts(found: Json) -> Iterator[Part]:
    start = 0.0
    for name, tokens in found["tokens"].items():
        share = 100 * (tokens or 0) / found["window"]
        width = min(max(share, VISIBLE), 100 - start) if tokens else 0
        yield Part(LABELS[name], TONES[name], tokens, share, round(start, 2), round(width, 2))
        start += width
