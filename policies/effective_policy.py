"""Whether an actor may use memory now: `resolve()` together with the `use_memory` permission."""

from dataclasses import dataclass
from functools import cached_property

from policies import roles
from policies.actors import Actor
from policies.deciding import repeat_under_lock
from policies.errors import Forbidden
from policies.links import absolute
from policies.models import Organization, Repository, User
from policies.resolve import ApplicablePolicies, Verdict, resolve
from policies.vocabulary import Kind


@dataclass(frozen=True)
class EffectivePolicy:
    """The policy that applies to one actor. Read for every call, so a change applies at once."""

    user: User
    surface: str | None
    repository: Repository | None
    seats: list[Organization]  # The organizations that the user is a member of.
    granted: set[int]  # The ids of those on which the user has `use_memory`.

    @classmethod
    def of(
        cls, actor: Actor, repository: Repository | None = None, *, surface: str | None = None
    ) -> "EffectivePolicy":
        """Load it. `surface` lets a person ask what an agent would get; an agent's own wins."""
        seat_ids, granted = roles.seats_and_memory_grants(actor.user)
        if repository and seat_ids == {repository.organization_id}:
            # The usual case needs no query: the one organization came with the repository.
            seats = [repository.organization]
        else:
            seats = list(Organization.objects.select_related("enterprise").filter(pk__in=seat_ids))
        return cls(actor.user, actor.surface or surface, repository, seats, granted)

    @property
    def billing_entity(self) -> Organization | None:
        """The organization that pays for the user; None on a personal plan or before a choice."""
        if len(self.seats) == 1:
            return self.seats[0]
        return next((org for org in self.seats if org.pk == self.user.billing_entity_id), None)

    @cached_property
    def situation(self) -> ApplicablePolicies:
        return ApplicablePolicies(
            self.user.policy,
            tuple(org.chain for org in self.seats),
            self.billing_entity.slug if self.billing_entity else None,
            self.repository.chain if self.repository else (),
        )

    def verdict(self, kind: str, *, write: bool = False) -> Verdict:
        verdict = resolve(self.situation, kind, self.surface, write=write)
        return (self._lacking_grant(kind) or verdict) if verdict.allowed else verdict

    def require(self, kind: str, *, write: bool = False) -> None:
        verdict = self.verdict(kind, write=write)
        if not verdict.allowed:
            raise Forbidden(
                verdict.detail, code=verdict.code, level=verdict.level, fix_url=verdict.fix_url
            )
        repeat_under_lock(lambda: self._reread().require(kind, write=write), self.repository)

    def _reread(self) -> "EffectivePolicy":
        return self.of(Actor(self.user), self.repository, surface=self.surface)

    def _lacking_grant(self, kind: str) -> Verdict | None:
        needed = [self.repository.organization] if self.repository else []
        for organization in needed if kind == Kind.FACTS else needed + self.seats:
            if organization.pk not in self.granted:
                detail = f"You are not a memory user of {organization}. An owner can add you."
                fix_url = absolute(organization.page_url("members"))
                return Verdict(False, "memory_disabled", "organization", detail, fix_url)
        return None
