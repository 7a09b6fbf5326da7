"""Nothing expires because the portal was off, and a portal that is on deletes on time."""

from datetime import timedelta

import pytest
import time_machine
from asgiref.sync import async_to_sync
from django.core.management import call_command
from django.utils import timezone
from django_q.signals import pre_execute

from audit.models import Event
from facts import tasks
from facts.models import Memory
from memoryportal.history.models import Session
from memoryportal.operations.node_maintenance import sweep_if_late
from memoryportal.server.waking import give_grace_first
from tests.cast import set_policy
from tests.shop import succeeded

FIRST_AFTER_THE_GAP = {
    "the worker's sweep": tasks.expire,
    "the command": lambda: call_command("expire"),
    "a web node's sweep": sweep_if_late,
    "any other task": lambda: pre_execute.send("django_q", func=None, task={}),
}


@pytest.fixture
def wait(shop):
    """Lets days pass for a fact, a preference and a session that were stored before a sweep."""
    shop.remember()
    shop.prefer()
    succeeded(shop.client().post("/api/v1/sessions", {"id": "work"}))
    tasks.expire()
    with time_machine.travel(timezone.now()) as clock:
        yield lambda days: clock.shift(timedelta(days=days))


def days_left():
    return [row.days_left for model in (Memory, Session) for row in model.objects.all()]


@pytest.mark.parametrize("first", FIRST_AFTER_THE_GAP.values(), ids=FIRST_AFTER_THE_GAP)
def test_after_a_month_off_there_is_one_week_of_grace(wait, first):
    wait(30)
    first()
    assert days_left() == [7, 7, 7]
    # Without a worker, too, the week then runs out.
    for _ in range(2):
        wait(4)
        sweep_if_late()
    assert days_left() == []
    assert Event.objects.filter(action="memory.grace").count() == 3


@pytest.mark.parametrize(
    ("retention", "gap", "left"), [(28, 27, 7), (28, 8, 20), (10, 6, 4), (2, 3, 2)]
)
def test_a_gap_that_is_longer_than_the_grace_leaves_at_least_that(shop, wait, retention, gap, left):
    set_policy(shop.cast.owner, shop.cast.acme, retention_days=retention)
    wait(gap)
    tasks.expire()
    assert days_left() == [left] * 3


@pytest.mark.django_db(transaction=True)
def test_a_process_that_slept_gives_the_grace_before_it_answers(wait):
    seen = []

    async def site(*call):
        seen.append(await Memory.objects.live().acount())

    portal = give_grace_first(site)
    wait(30)
    async_to_sync(portal)({"type": "http"}, None, None)
    assert seen == [2]
