"""Who holds a seat, and who of them has opted out."""

from dataclasses import dataclass

from django.db.models import Count

from policies import roles
from policies.models import Enterprise, Organization, User
from policies.vocabulary import Mode

NAMED = 5


@dataclass(frozen=True)
class Seats:
    total: int
    opted_out: int
    read_only: int
    # The first few of those who opted out or only read.
    abstainers: list[User]

    @property
    def unnamed(self) -> int:
        return self.opted_out + self.read_only - len(self.abstainers)


def seats(tenant: Enterprise | Organization) -> Seats:
    """Someone with seats in several of an enterprise's organizations counts once."""
    organizations = [tenant] if isinstance(tenant, Organization) else tenant.organizations.all()
    people = roles.seated_in(organizations).filter(is_active=True)
    modes = dict(people.order_by().values_list("memory").annotate(count=Count("*")))
    return Seats(
        sum(modes.values()),
        modes.get(Mode.DISABLED, 0),
        modes.get(Mode.READ_ONLY, 0),
        list(people.exclude(memory=Mode.ENABLED)[:NAMED]),
    )
