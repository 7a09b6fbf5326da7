"""Every list makes as many queries at 1,000 rows as at 10."""

import pytest

from facts.models import Memory, Rejection
from policies.models import User
from tests.facts.views.pages import SHOP, as_, copy_memory, near_match, queries


def assert_constant(client, url, add_rows):
    add_rows(9)
    at_ten = queries(client, url)
    add_rows(990)
    assert queries(client, url) == at_ten


@pytest.mark.parametrize("page", ["facts", "facts?state=verified&sort=days_left", "queue"])
def test_facts(shop, page):
    _, near = near_match(shop)
    assert_constant(as_(shop), f"{SHOP}/{page}", lambda count: copy_memory(near, count))


def test_rejections(shop):
    def reject(count):
        made = {"repository": shop.cast.shop, "rejected_by": shop.cast.admin}
        Rejection.objects.bulk_create(
            Rejection(text_key=f"{count}-{number}", **made) for number in range(count)
        )

    assert_constant(as_(shop), f"{SHOP}/queue/rejected", reject)


def test_own_preferences(shop):
    id = shop.prefer()["memory"]["id"]

    def add(count):
        copy_memory(id, count // 3, status="replaced", successor_id=id)
        copy_memory(id, count - count // 3)

    assert_constant(as_(shop, "writer"), "/settings/preferences", add)


@pytest.mark.parametrize("tenant", ["orgs/acme", "enterprises/corp"])
def test_billed_preferences(shop, tenant):
    id = shop.prefer()["memory"]["id"]

    def add(count):
        copies = copy_memory(id, count)
        users = User.objects.bulk_create(User(username=f"user{copy.pk}") for copy in copies)
        for copy, user in zip(copies, users, strict=True):
            copy.owner = user
        Memory.objects.bulk_update(copies, ["owner"])

    assert_constant(as_(shop, "executive"), f"/{tenant}/preferences", add)
