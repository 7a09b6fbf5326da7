"""The guided set-up. Each step saves at once, so the existing data shows where to resume.

Going back to a step changes what that step made, as long as nobody uses the organization yet.
"""

from functools import cached_property
from typing import Any, ClassVar

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect

from audit.chain import audited
from facts.actions import learning
from facts.actions.repositories import add_repository, remove_mirror, set_mirror
from facts.learning.groups import MIN_JOINT
from facts.mirrors.reading import code_at, try_sync
from facts.models import Memory, Mirror
from facts.views.learning import reloading, run_context
from policies import resolve, roles
from policies.actions import levels, policy, tokens
from policies.forms.changes import ChangeForm
from policies.forms.rendering import choice_label
from policies.models import Organization, Repository
from policies.remotes import canonical_remote
from policies.views.base import FormPage, OperatorPage
from policies.vocabulary import (
    DEFAULT_RETENTION_DAYS,
    MAX_RETENTION_DAYS,
    NO_ROLE,
    Mode,
    Right,
    Role,
    Surface,
)

STEPS = ("Organization", "Policy", "Repository", "Token")
FETCH_SECONDS = 20


class OrganizationForm(ChangeForm):
    slug = forms.CharField(
        label="Short name", max_length=100, help_text="Used in addresses, such as acme."
    )
    name = forms.CharField(label="Display name (optional)", max_length=100, required=False)


class PolicyForm(ChangeForm):
    memory = forms.ChoiceField(
        widget=forms.RadioSelect,
        initial=Mode.ENABLED,
        choices=[
            (Mode.ENABLED, choice_label("On", "Agents store and recall. Each member may opt out.")),
            (
                Mode.DISABLED,
                choice_label("Off", "Nobody can use memory until an owner turns it on."),
            ),
        ],
    )
    retention_days = forms.IntegerField(
        label="Days to keep a memory that nobody uses",
        min_value=1,
        max_value=MAX_RETENTION_DAYS,
        initial=DEFAULT_RETENTION_DAYS,
    )
    base_role = forms.ChoiceField(
        label="What every member may do on every repository",
        required=False,
        widget=forms.RadioSelect,
        initial=NO_ROLE,
        help_text="A role also shows the code. It does not apply where roles follow a git host.",
        choices=[
            (Role.WRITE, choice_label("Write", "Their agents store and recall facts.")),
            (Role.READ, choice_label("Read", "Their agents only recall facts.")),
            (
                NO_ROLE,
                choice_label("None", "Their agents find no repository until you give a role."),
            ),
        ],
    )

    def get_initial_for_field(self, field: forms.Field, field_name: str) -> Any:
        """Suggest the usual choices, unless one has been made."""
        is_new = self.initial in ({}, self.values_of(Organization()))
        return field.initial if is_new else super().get_initial_for_field(field, field_name)


class RepositoryForm(ChangeForm):
    name = forms.CharField(max_length=100, help_text="Such as shop.")
    remote = forms.CharField(
        label="Git remote (optional)",
        required=False,
        help_text="The URL of origin in your clone. Agents find the repository by it.",
    )
    clone_url = forms.CharField(
        label="Mirror it from (optional)",
        required=False,
        help_text="An https or ssh URL, or a path on the server. Cloud agents and code review "
        "need a mirror; agents on your machine do not.",
    )

    def values_of(self, instance: Repository) -> dict[str, Any]:
        url = mirror.url if (mirror := _mirror_of(instance)) else ""
        # A mirror's URL is one of the remotes, and has its own field here.
        mirrored = url and canonical_remote(url)
        others = [str(one) for one in instance.remotes.all() if one.identity != mirrored]
        return {"name": instance.name, "remote": next(iter(others), ""), "clone_url": url}


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, initial="My machine", help_text="Where you will use it.")


class SetupPage(OperatorPage):
    def prepare(self) -> None:
        super().prepare()
        self.owned = (
            roles.organizations_with(self.actor.user, Right.ADMINISTER).order_by("pk").last()
        )

    @property
    def organization(self) -> Organization:
        assert self.owned is not None
        return self.owned

    @cached_property
    def unused(self) -> Organization | None:
        """The owned organization, unless it has other members or facts by now."""
        if (
            self.owned is None
            or Memory.objects.filter(repository__organization=self.owned).exists()
        ):
            return None
        return self.owned if list(roles.members(self.owned)[:2]) == [self.actor.user] else None


class ResumeSetup(SetupPage):
    def interruption(self) -> HttpResponse:
        if self.owned is None:
            return redirect("setup-organization")
        if self.owned.repositories.exists():
            return redirect("setup-token")
        return redirect("setup-repository" if self.owned.memory == Mode.ENABLED else "setup-policy")


class Step(FormPage, SetupPage):
    template_name = "accounts/setup.html"
    extra_context = {"steps": STEPS}
    name: ClassVar[str]
    title: ClassVar[str]
    text: ClassVar[str]
    button = "Continue"
    skips_to = ""

    def interruption(self) -> HttpResponse | None:
        return None if self.owned else redirect("setup")


class OrganizationStep(Step):
    name, title = "Organization", "Name your organization"
    text = "It holds your repositories and their members. You will be its owner."

    def interruption(self) -> None:
        return None

    def get_form(self, data: QueryDict | None) -> forms.Form:
        return OrganizationForm(data, instance=self.unused)

    def perform(self, **data: Any) -> HttpResponse:
        if self.unused is None:
            levels.create_organization(actor=self.actor, **data)
        else:
            # A display name that only repeated the short name follows it.
            is_default = data["name"] == self.unused.name == self.unused.slug
            name = data["slug"] if is_default or not data["name"] else data["name"]
            levels.update_level(actor=self.actor, level=self.unused, slug=data["slug"], name=name)
        return redirect("setup-policy")


class PolicyStep(Step):
    name, title = "Policy", "Allow memory"
    text = "You enable it; members may then opt out, never the reverse. You can change this later."

    def get_form(self, data: QueryDict | None) -> forms.Form:
        return PolicyForm(data, instance=self.organization)

    def perform(self, **data: Any) -> HttpResponse:
        changes = {name: value for name, value in data.items() if value}
        policy.update_policy(actor=self.actor, level=self.organization, changes=changes)
        return redirect("setup-repository")


class RepositoryStep(Step):
    name, title = "Repository", "Add your first repository"
    text = "Facts belong to a repository, and are checked against its code before each use."
    skips_to = "setup-token"

    @property
    def added(self) -> Repository | None:
        """The repository that this step added earlier."""
        found = list(self.unused.repositories.all()[:2]) if self.unused else []
        return found[0] if len(found) == 1 else None

    def get_form(self, data: QueryDict | None) -> forms.Form:
        return RepositoryForm(data, instance=self.added)

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(failing=_unfetched_mirror(self.organization), **context)

    def perform(self, **data: Any) -> HttpResponse:
        if repository := self.added:
            self._change(repository, **data)
        else:
            repository = add_repository(
                actor=self.actor,
                organization=self.organization,
                name=data["name"],
                clone_url=data["clone_url"],
                remotes=[data["remote"]] if data["remote"] else [],
            )
        if (mirror := _mirror_of(repository)) and not try_sync(mirror, FETCH_SECONDS):
            return redirect("setup-repository")
        return redirect("setup-learn" if _has_history(repository) else "setup-token")

    def _change(self, repository: Repository, name: str, remote: str, clone_url: str) -> None:
        old = RepositoryForm(instance=repository).initial
        dropped = {old["remote"], old["clone_url"] and canonical_remote(old["clone_url"])}
        others = [str(one) for one in repository.remotes.all() if str(one) not in dropped]
        with audited():
            levels.update_level(actor=self.actor, level=repository, name=name)
            if clone_url and clone_url != old["clone_url"]:
                set_mirror(actor=self.actor, repository=repository, clone_url=clone_url)
            elif old["clone_url"] and not clone_url:
                remove_mirror(actor=self.actor, repository=repository)
            remotes = filter(None, [remote, *others, clone_url])
            levels.set_remotes(actor=self.actor, repository=repository, remotes=list(remotes))


class LearnStep(Step):
    name, title = "Repository", "Learn from its history"
    text = "Finds the places that must change together, such as a version in code and docs."
    template_name, button, skips_to = "accounts/setup_learn.html", "Learn", "setup-token"

    @cached_property
    def repository(self) -> Repository | None:
        return self.organization.repositories.filter(mirror__isnull=False).order_by("pk").last()

    def interruption(self) -> HttpResponse | None:
        return super().interruption() or (None if self.repository else redirect(self.skips_to))

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        assert self.repository
        return reloading(self.show(**run_context(self.repository)), self.repository)

    def perform(self, **data: Any) -> HttpResponse:
        assert self.repository
        learning.start_learning(actor=self.actor, repository=self.repository)
        return redirect("setup-learn")


class TokenStep(Step):
    name, title, form_class = "Token", "Create a token", TokenForm
    text = f"It lets the agents on your machine use memory as you, for {tokens.DEFAULT_DAYS} days."
    button = "Create the token"

    def perform(self, **data: Any) -> HttpResponse:
        _, key = tokens.create_token(
            actor=self.actor, user=self.actor.user, surface=Surface.CLI, name=data["name"]
        )
        self.template_name = "accounts/setup_done.html"
        unknown = self.organization.repositories.filter(remotes=None).first()
        return self.show(
            key=key,
            failing=_unfetched_mirror(self.organization),
            is_ready=self.organization.repositories.exists()
            and resolve.is_enabled(self.organization.chain),
            login=f"memoryportal login {settings.PUBLIC_URL} --token",
            naming=unknown and f"git config memoryportal.repo {unknown}",
        )


def _has_history(repository: Repository) -> bool:
    """Whether it has enough commits for two places to have changed together twice."""
    code = code_at(repository)
    return bool(code.commit) and len(learning.history_of(code).ids) > MIN_JOINT


def _mirror_of(repository: Repository) -> Mirror | None:
    return Mirror.objects.filter(repository=repository).first()


def _unfetched_mirror(organization: Organization) -> Mirror | None:
    return Mirror.objects.filter(repository__organization=organization, fetched_at=None).first()
