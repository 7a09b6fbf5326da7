"""The pages that set up or remove a repository's mirror, and add a repository."""

from functools import cached_property
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from facts.actions import repositories
from facts.forms.mirrors import MirrorForm, NewRepositoryForm
from facts.mirrors.webhooks import webhook_url
from facts.models import Mirror
from policies.access import require
from policies.errors import Unavailable
from policies.views.base import ConfirmPage, FormsPage, LevelPage, Question
from policies.vocabulary import Right


class MirrorPage(FormsPage, LevelPage):
    right = Right.READ_FACTS
    template_name = "facts/mirror.html"

    @cached_property
    def mirror(self) -> Mirror | None:
        return Mirror.objects.filter(repository=self.repository).first()

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(
            **{"form": MirrorForm(self.mirror), **context},
            mirror=self.mirror,
            webhook_url=webhook_url(self.repository),
            fetch_minutes=settings.FETCH_MINUTES,
        )

    def post_save(self) -> HttpResponse:
        require(self.actor, self.repository, Right.ADMINISTER)
        form = MirrorForm(self.mirror, self.request.POST)

        def save(clone_url: str, **_: object) -> HttpResponse:
            repositories.set_mirror(
                actor=self.actor,
                repository=self.repository,
                clone_url=clone_url,
                **form.credentials(),
            )
            return self.done("The mirror is saved. A fetch starts in the background.")

        return self.submit(form, save)

    def post_fetch(self) -> HttpResponse:
        try:
            repositories.sync_mirror(actor=self.actor, repository=self.repository)
        except Unavailable:
            messages.error(self.request, "The fetch failed. The cause is below.")
            return HttpResponseRedirect(self.request.path)
        return self.done("The mirror is up to date.")

    def post_secret(self) -> HttpResponse:
        # No redirect, because that would have to store the secret until the next request.
        secret = repositories.new_webhook_secret(actor=self.actor, repository=self.repository)
        return self.show(secret=secret)


class RemoveMirror(ConfirmPage, LevelPage):
    right = Right.ADMINISTER

    def question(self) -> Question:
        text = (
            "The portal forgets the clone URL, its credentials and the webhook secret. The facts "
            "stay, but only agents with a checkout can check them, and the others get none."
        )
        return Question("Remove the mirror?", text, "Remove mirror", self.level.page_url("mirror"))

    def perform(self) -> HttpResponse:
        repositories.remove_mirror(actor=self.actor, repository=self.repository)
        return self.done("The mirror is removed.", self.level.page_url("mirror"))


class NewRepository(LevelPage):
    right = Right.ADMINISTER
    template_name = "facts/new_repository.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**{"form": NewRepositoryForm(), **context})

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = NewRepositoryForm(request.POST)

        def add(name: str, clone_url: str, **_: object) -> HttpResponse:
            added = repositories.add_repository(
                actor=self.actor,
                organization=self.organization,
                name=name,
                clone_url=clone_url,
                remotes=(),
                **form.credentials(),
            )
            return self.done(f"{added} is added.", added.page_url("mirror"))

        return self.submit(form, add)
