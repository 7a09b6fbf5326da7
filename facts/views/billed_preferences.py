"""The preferences billed to an organization or enterprise. No text: reading is an export."""

from functools import cached_property
from typing import Any

from django.db.models import Count, Max, QuerySet
from django.http import HttpResponse

from facts import access
from facts.actions.preferences import delete_billed_preferences
from facts.models.memory import MemoryQuerySet
from facts.templatetags.memories import counted, plural
from facts.views.base import cell
from policies import roles
from policies.errors import Invalid, NotFound
from policies.models import Enterprise, Organization, User
from policies.validation import is_storable
from policies.views.base import ConfirmPage, LevelPage, Question, RecentSignIn
from policies.views.columns import PeopleFilter
from policies.views.tables import Column, Empty, Table, TablePage, TimeColumn, actions_column
from policies.vocabulary import Right


class HolderTable(Table):
    username = cell("holder", "User")
    count = Column("Preferences")
    last_used = TimeColumn("Last used")
    actions = actions_column("facts/cells/holder_actions.html")


class BilledPage(LevelPage):
    right = Right.GOVERN_PREFERENCES

    @property
    def tenant(self) -> Enterprise | Organization:
        assert isinstance(self.level, Enterprise | Organization)
        return self.level

    @cached_property
    def billed(self) -> MemoryQuerySet:
        return access.governed_preferences(self.actor, self.tenant)


class BilledPreferences(TablePage, BilledPage):
    template_name = "facts/billed_preferences.html"
    table_class, filterset_class = HolderTable, PeopleFilter

    def get_empty(self) -> Empty:
        text = "With memory on, agents store how each member likes to work. The counts show here."
        return Empty(
            "user-heart", "No preferences yet", text, "See the policy", self.url("/policy")
        )

    def rows(self) -> QuerySet[User]:
        holders = User.objects.filter(preferences__in=self.billed.live())
        return holders.annotate(
            count=Count("preferences"), last_used=Max("preferences__last_used_at")
        ).order_by("username")

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        context = super().get_context_data(**context)
        shown = [row.record.pk for row in context["table"].page.object_list]
        return context | {"total": self.billed.live().count(), "seated": self._seated(shown)}

    def _seated(self, ids: list[int]) -> set[int]:
        """Those who still hold a seat here. The others have left."""
        billing = self.billed.filter(owner__in=ids).values("organization")
        seated = User.objects.none()
        for organization in Organization.objects.filter(pk__in=billing):
            seated |= roles.holders(organization, Right.HOLD_SEAT)
        return set(seated.filter(pk__in=ids).values_list("pk", flat=True))


class DeleteBilledPreferences(RecentSignIn, ConfirmPage, BilledPage):
    @cached_property
    def holder(self) -> User | None:
        """None stands for everyone, which has to be asked for in so many words."""
        name, everyone = self.request.GET.get("user", ""), self.request.GET.get("all") == "true"
        if everyone == bool(name):
            raise Invalid("Choose one user, or everyone, on the page of preferences.")
        if everyone:
            return None
        holders = User.objects.filter(pk__in=self.billed.values("owner"))
        if is_storable(name) and (user := holders.filter(username__iexact=name).first()):
            return user
        raise NotFound(f"Nobody of that name has preferences billed to {self.tenant}.")

    def question(self) -> Question:
        holder = self.holder
        count = (self.billed.filter(owner=holder) if holder else self.billed).count()
        whose = f"the preferences of {holder}" if holder else "everyone's preferences"
        return Question(
            f"Delete {whose}?",
            f"All that are billed to {self.tenant} go for good. Each user sees the deletion in "
            "their own audit log. Agents may store new ones while memory is on.",
            f"Delete {counted(count, 'preference')}",
            self.url("/preferences"),
            count,
            plural(count, "preference"),
        )

    def perform(self) -> HttpResponse:
        count = delete_billed_preferences(
            actor=self.actor, tenant=self.tenant, user=self.holder, everyone=self.holder is None
        )
        return self.done(f"Deleted {counted(count, 'preference')}.", self.url("/preferences"))
