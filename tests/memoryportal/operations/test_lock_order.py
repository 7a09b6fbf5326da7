"""On PostgreSQL, a writer without the audit lock is never one half of a deadlock."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, connections

from audit.chain import audited
from facts import usage
from facts.models import Memory, Use
from policies.actions import levels
from policies.actors import Actor
from tests.cast import agent
from tests.portal import wait_for
from tests.shop import VERSION_FACT


def in_own_connection(function, *arguments):
    try:
        return function(*arguments)
    finally:
        connections.close_all()


def someone_waits():
    if connection.vendor != "postgresql":
        return True
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
        return cursor.fetchone()[0]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("deletes_repository", [False, True])
def test_a_use_waits_for_an_action_that_locks_in_the_other_order(shop, deletes_repository):
    cast, reader = shop.cast, agent(shop.cast.reader)
    ids = first, second = shop.remember(), shop.remember(**VERSION_FACT)
    with ThreadPoolExecutor(1) as pool, audited():
        Memory.objects.filter(pk=second).update(weight=1)
        noted = pool.submit(in_own_connection, usage.record_use, reader, cast.shop, ids)
        wait_for(someone_waits, "the use to wait for the second fact")
        Memory.objects.filter(pk=first).update(weight=1)
        if deletes_repository:
            levels.delete_level(actor=Actor(cast.owner), level=cast.shop)
    noted.result()
    assert Use.objects.count() == (0 if deletes_repository else 2)
