"""Adding, reading, editing and removing a space's sources."""

from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.forms import BaseForm
from django.http import HttpResponse

from memoryportal.spaces import access
from memoryportal.spaces.actions import sources
from memoryportal.spaces.models import SourceKind, SpaceRight
from memoryportal.spaces.validation import read_upload
from memoryportal.spaces.views.base import SpacePage
from memoryportal.spaces.views.forms import CodeForm, LinkForm, NoteForm, UploadForm
from policies.access import repositories
from policies.errors import NotFound
from policies.views.base import ConfirmPage, FormsPage, Question

HEADINGS = {
    "code": "Add a repository, folder or file",
    "note": "Add a note",
    "upload": "Upload a file",
    "link": "Add an issue or pull request",
}
TEXT_FORMS: dict[str, type[BaseForm]] = {"note": NoteForm, "link": LinkForm, "upload": UploadForm}


class AddSource(FormsPage, SpacePage):
    right = SpaceRight.EDIT
    template_name = "spaces/add.html"

    def prepare(self) -> None:
        super().prepare()
        self.kind = self.kwargs["kind"]
        if self.kind not in HEADINGS:
            raise NotFound("There is no such kind of source.")

    def post_add(self) -> HttpResponse:
        act: Any = {"code": self._add_code, "upload": self._upload}.get(self.kind, self._add_text)
        return self.submit(self._form(self.request.POST, self.request.FILES), act)

    def _add_code(self, **place: Any) -> HttpResponse:
        sources.add_code(actor=self.actor, space=self.space, **place)
        return self.done("The source is added, and follows its branch.", self.url())

    def _upload(self, file: "UploadedFile[bytes]") -> HttpResponse:
        return self._add_text(title=file.name or "", text=read_upload(file.file))

    def _add_text(self, **values: str) -> HttpResponse:
        sources.add_text(actor=self.actor, space=self.space, kind=self.kind, **values)
        return self.done(f"The {self.kind} is added.", self.url())

    def _form(self, *posted: Any) -> BaseForm:
        if self.kind in TEXT_FORMS:
            return TEXT_FORMS[self.kind](*posted)
        readable = repositories(self.actor).order_by("organization__slug", "name")
        host = self.space.organization
        return CodeForm(readable.filter(organization=host) if host else readable, *posted)

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        own = {"form": self._form(), "heading": HEADINGS[self.kind]}
        return super().get_context_data(**own | context)


class OneSource(FormsPage, SpacePage):
    template_name = "spaces/source.html"

    def prepare(self) -> None:
        super().prepare()
        self.source = access.get_source(self.actor, self.space, self.kwargs["source_id"])
        if self.source.is_code:
            raise NotFound("This source has no text of its own. Ask the space to read it.")
        self.form_class = LinkForm if self.source.kind == SourceKind.LINK else NoteForm

    def post_update(self) -> HttpResponse:
        access.get_space(self.actor, self.space.pk, SpaceRight.EDIT)
        return self.submit(self.form_class(self.request.POST, instance=self.source), self._update)

    def _update(self, **values: str) -> HttpResponse:
        sources.update_text(actor=self.actor, space=self.space, source=self.source, **values)
        return self.done("The source is saved.", self.url())

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        own = {"source": self.source, "form": self.form_class(instance=self.source)}
        return super().get_context_data(**own | context)


class RemoveSource(ConfirmPage, SpacePage):
    right = SpaceRight.EDIT

    def prepare(self) -> None:
        super().prepare()
        self.chosen = access.sources_to_remove(self.actor, self.space, self.kwargs["source_id"])

    def question(self) -> Question:
        source, count = self.chosen[0], len(self.chosen)
        if source not in access.visible_sources(self.actor, self.space).sources:
            text = "Those who can read their repositories lose them too. The repositories stay."
            noun = "hidden source" if count == 1 else "hidden sources"
            return Question(f"Remove the {noun}?", text, "Remove", self.url(), count, noun)
        text = "The repository stays." if source.is_code else "Its text is deleted for good."
        return Question("Remove this source?", text, "Remove", self.url(), items=[source])

    def perform(self) -> HttpResponse:
        sources.remove_sources(actor=self.actor, space=self.space, id=self.kwargs["source_id"])
        removed = "source is" if len(self.chosen) == 1 else "sources are"
        return self.done(f"The {removed} removed.", self.url())
