from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from policies.models import Organization, Repository, User
from policies.prepared import prepared
from tests.cast import make_cast


@prepared
def named(username):
    return User.objects.filter(username=username)


@prepared
def usernames(ids, above):
    users = User.objects.filter(pk__in=ids).order_by("pk")
    return (users if above is None else users.filter(pk__gt=above)).values_list(
        "username", flat=True
    )


def test_each_call_reads_the_database_with_its_own_arguments(cast):
    assert (named("owner"), named("admin"), named("' OR 1=1 --")) == (
        [cast.owner],
        [cast.admin],
        [],
    )
    User.objects.filter(username="owner").update(username="renamed")
    assert (named("owner"), named("renamed")) == ([], [cast.owner])


@pytest.mark.parametrize("count", range(6))
def test_lists_of_any_length_and_arguments_left_out(cast, count):
    users = list(User.objects.order_by("pk")[:count])
    ids, names = [user.pk for user in users], [user.username for user in users]
    assert usernames(ids, None) == names
    assert usernames(ids, min(ids, default=0)) == names[1:]


def test_related_rows_come_in_the_same_query(cast, django_assert_num_queries):
    rows = prepared(lambda id: Repository.objects.select_related("organization").filter(pk=id))
    with django_assert_num_queries(1):
        (shop,) = rows(cast.shop.pk)
        assert (shop.organization.slug, shop.created_at) == ("acme", cast.shop.created_at)


def test_a_related_row_that_is_absent_is_none(cast, django_assert_num_queries):
    Organization.objects.filter(pk=cast.acme.pk).update(enterprise=None)
    rows = prepared(lambda id: Organization.objects.select_related("enterprise").filter(pk=id))
    with django_assert_num_queries(1):
        assert rows(cast.acme.pk)[0].enterprise is None


def test_threads_share_a_statement_but_not_its_arguments(transactional_db):
    make_cast()

    def look_up(name):
        try:
            return {named(name)[0].username for _ in range(50)}
        finally:
            connection.close()

    names = ["owner", "admin", "writer", "reader"]
    with ThreadPoolExecutor(len(names)) as pool:
        assert list(pool.map(look_up, names)) == [{name} for name in names]
