import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from facts import states
from facts.models import DailyCount, Memory, Mirror
from policies.actions import levels
from policies.actors import Actor
from policies.models import Repository
from tests.cast import set_policy
from tests.facts.views.overviews.helpers import ENTERPRISE, ORG, REPO, fact
from tests.policies.views.clients import signed_in

PAGES = ["/", ORG, REPO, "/search", "/search?q=text&state=unchecked", "/settings/connect"]


def grow(cast, numbers):
    """For each number a failing repository with a pending fact, and two facts in the shop."""
    repositories = Repository.objects.bulk_create(
        Repository(organization=cast.acme, name=f"r{number}") for number in numbers
    )
    Mirror.objects.bulk_create(Mirror(repository=one, error="No.") for one in repositories)
    original = fact(cast.shop, "first", unused_for=25, author=cast.writer)
    usual = {
        "kind": "fact",
        "fact": "text",
        "organization": cast.acme,
        "author": cast.writer,
        "last_used_at": original.last_used_at,
        "state_key": states.state_key(None),
    }
    Memory.objects.bulk_create(
        Memory(repository=home, status=status, **usual)
        for one in repositories
        for home, status in ((one, "pending"), (one, "active"), *[(cast.shop, "active")] * 2)
    )
    today = original.created_at.date()
    DailyCount.objects.bulk_create(
        DailyCount(repository=one, day=today, metric="used", agent=one.name, count=1)
        for one in repositories
    )


def measure(visits):
    counts = []
    for client, url in visits:
        client.get(url)
        with CaptureQueriesContext(connection) as queries:
            assert client.get(url).status_code == 200
        counts.append((url, len(queries)))
    return counts


@pytest.mark.parametrize(
    "roles", [["executive"], pytest.param(["reader", "auditor"], marks=pytest.mark.slow)]
)
def test_pages_make_as_many_queries_at_1000_rows_as_at_10(cast, roles):
    set_policy(cast.owner, cast.acme, excluded_paths=["*.pem"])
    levels.update_level(actor=Actor(cast.owner), level=cast.acme, base_role="read")
    executive = signed_in(cast.executive)
    clients = [signed_in(getattr(cast, role)) for role in roles]
    visits = [(executive, ENTERPRISE), *((client, url) for client in clients for url in PAGES)]
    grow(cast, range(10))
    few = measure(visits)
    grow(cast, range(10, 1000))
    assert measure(visits) == few
    assert executive.get(ORG).context["panels"].total.pending == 1000
