"""Listing, creating, reading, asking, changing and deleting spaces."""

from typing import Any

import django_filters
from django.db.models import QuerySet
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.urls import reverse
from django_tables2 import TemplateColumn

from memoryportal.spaces import access, roles
from memoryportal.spaces.actions import spaces
from memoryportal.spaces.asking import ask
from memoryportal.spaces.branches import check_sources
from memoryportal.spaces.models import Space, SpaceRight
from memoryportal.spaces.views.base import SpacePage
from memoryportal.spaces.views.forms import NewSpaceForm, QuestionForm, SpaceForm
from policies import cascade
from policies.roles import organizations_with
from policies.views.base import ConfirmPage, FormsPage, LevelPage, Question
from policies.views.columns import search_filter
from policies.views.tables import Column, Empty, Table, TablePage, TimeColumn
from policies.vocabulary import Right

ICONS = {
    "repository": "book",
    "folder": "folder",
    "file": "file-code",
    "note": "notes",
    "upload": "file-text",
    "link": "link",
}


class SpaceTable(Table):
    name = TemplateColumn(template_name="spaces/cell.html", verbose_name="Space")
    owner = Column(orderable=False)
    role = Column("Your role")
    updated_at = TimeColumn("Changed")

    def render_role(self, value: str) -> str:
        return value.capitalize()


class SpaceFilter(django_filters.FilterSet):  # type: ignore[misc]
    q = search_filter("Find a space", "name", "description")


class Spaces(TablePage):
    template_name = "spaces/list.html"
    table_class, filterset_class = SpaceTable, SpaceFilter
    empty = Empty(
        "stack-2", "No spaces yet", "Create one for a project, or ask a colleague to share theirs."
    )

    def rows(self) -> QuerySet[Space]:
        return access.spaces(self.actor).order_by(Lower("name"), "pk")


class OrganizationSpaces(Spaces, LevelPage):
    right = Right.SEE

    def rows(self) -> QuerySet[Space]:
        return super().rows().filter(organization=self.organization)


class NewSpace(FormsPage):
    template_name = "spaces/new.html"

    def post_create(self) -> HttpResponse:
        return self.submit(self._form(self.request.POST), self._create)

    def _create(self, **values: Any) -> HttpResponse:
        space = spaces.create_space(actor=self.actor, **values)
        return self.done("The space is created. Now add its sources.", space.get_absolute_url())

    def _form(self, data: Any = None) -> NewSpaceForm:
        user, initial = self.actor.user, {"organization": self.request.GET.get("org")}
        joined, owned = (organizations_with(user, r) for r in (Right.HOLD_SEAT, Right.ADMINISTER))
        return NewSpaceForm(joined | owned, data, initial=initial)

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**{"form": self._form(), **context})


class Overview(SpacePage):
    template_name = "spaces/space.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        sources, hidden = access.visible_sources(self.actor, self.space)
        rows = [
            (source, ICONS[source.kind], health)
            for source, health in check_sources(sources).items()
        ]
        may_leave = self.space.role != "admin" and roles.role_of(self.actor.user, self.space)
        return super().get_context_data(sources=rows, hidden=hidden, may_leave=may_leave, **context)


class Ask(FormsPage, SpacePage):
    template_name = "spaces/ask.html"

    def post_ask(self) -> HttpResponse:
        form = QuestionForm(self.request.POST)
        return self.submit(
            form, lambda **asked: self.show(form=form, answer=ask(self.actor, self.space, **asked))
        )

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**{"form": QuestionForm(), **context})


class Settings(FormsPage, SpacePage):
    right = SpaceRight.EDIT
    template_name = "spaces/settings.html"

    def post_update(self) -> HttpResponse:
        return self.submit(SpaceForm(self.request.POST, instance=self.space), self._update)

    def _update(self, **values: str) -> HttpResponse:
        spaces.update_space(actor=self.actor, space=self.space, **values)
        return self.done("The space is saved.")

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**{"form": SpaceForm(instance=self.space), **context})


class DeleteSpace(ConfirmPage, SpacePage):
    right = SpaceRight.MANAGE

    def question(self) -> Question:
        count = self.space.sources.count()
        text = "Its instructions, notes, uploads and links are deleted for good. Repositories stay."
        title, noun = f"Delete the space {self.space}?", "source" if count == 1 else "sources"
        cancel_url = reverse("space-settings", args=[self.space.pk])
        return Question(title, text, "Delete the space", cancel_url, count, noun)

    def effects(self) -> list[str]:
        return cascade.deleted_with(self.space)

    def perform(self) -> HttpResponse:
        spaces.delete_space(actor=self.actor, space=self.space)
        return self.done("The space is deleted.", self.list_url)
