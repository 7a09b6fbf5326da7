"""A git host that is slow or silent costs only its own organization."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone
from django_q.models import OrmQ
from django_q.tasks import async_task

from facts import tasks
from facts.mirrors import background, fetching, syncing, waiting
from facts.mirrors.processes import locked
from facts.mirrors.waiting import BURST, STEADY, TooManyWaiting, waiting_for_host
from facts.models import Mirror
from memoryportal.server.broker import PriorityBroker
from policies.actions import levels
from policies.actors import Actor
from policies.models import Repository, User
from tests.portal import wait_for
from tests.shop import refusal, succeeded

REPO = "/api/v1/repos/acme/shop"


@pytest.fixture
def wait():
    """Counts callers of an organization as waiting until the test ends."""
    with ExitStack() as stack:
        yield lambda id, count: [
            stack.enter_context(waiting_for_host(id, 60)) for _ in range(count)
        ]


@pytest.fixture
def silent_url():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"https://127.0.0.1:{listener.getsockname()[1]}/a/b"


def due_ids():
    return [mirror.repository_id for mirror in syncing.due_mirrors()]


def other_mirror(slug, url):
    operator = Actor(User.objects.filter(is_superuser=True).first())
    organization = levels.create_organization(actor=operator, slug=slug)
    repository = Repository.objects.create(organization=organization, name="app")
    return Mirror.objects.create(repository=repository, url=url)


def test_a_few_callers_wait_long_more_wait_briefly_and_the_rest_not_at_all(wait):
    assert wait(1, 16) == [60] * 4 + [3] * 12
    with pytest.raises(TooManyWaiting):
        wait(1, 1)
    assert wait(2, 4) == [60] * 4
    with pytest.raises(TooManyWaiting):
        wait(3, 1)


def test_no_burst_is_let_through_to_a_host_that_others_are_stuck_on(wait, monkeypatch):
    wait(1, STEADY.per_organization)
    monkeypatch.setattr(waiting, "BURST_SECONDS", 0)
    with pytest.raises(TooManyWaiting):
        wait(1, 1)
    assert wait(2, 1) == [60]


def test_every_call_that_would_wait_is_refused_past_the_limit(shop, wait):
    id = shop.remember()
    wait(shop.cast.acme.pk, BURST.per_organization)
    for response in (
        shop.admin.post(f"{REPO}/sync"),
        shop.client().post(f"{REPO}/review", {"head": "main"}),
        shop.try_store(citations="pushed/just/now.py:1"),
    ):
        assert refusal(response) == (503, "mirror_unavailable")
        assert response["Retry-After"]
    unknown = shop.client().post("/api/v1/recall", {"repo": "acme/shop", "ref": "new"})
    assert "Too many calls" in unknown.json()["detail"]
    assert (shop.recalled(), Mirror.objects.get().error) == ([id], "")


@pytest.mark.django_db(transaction=True)
def test_callers_who_wait_together_share_one_fetch(shop, monkeypatch):
    fetches, fetch, asking = [], syncing._fetch, threading.Semaphore(0)
    monkeypatch.setattr(syncing, "_fetch", lambda *args: fetches.append(1) or fetch(*args))
    monkeypatch.setattr(syncing, "locked", lambda *args: asking.release() or locked(*args))

    def sync():
        with closing(connection):
            syncing.sync(mirror := Mirror.objects.get(), 60)
            return mirror.head

    with ThreadPoolExecutor(4) as pool:
        with locked(syncing.local_copy(Mirror.objects.get()).path / "sync.flock", 0):
            calls = [pool.submit(sync) for _ in range(4)]
            assert all(asking.acquire(timeout=60) for _ in calls)
        assert {call.result() for call in calls} == {shop.git.head}
    assert len(fetches) == 1


def test_requests_for_a_fetch_queue_one_task_until_it_starts(shop):
    OrmQ.objects.all().delete()
    for expected in (1, 2):
        for _ in range(3):
            syncing.sync_in_background(Mirror.objects.get())
        assert OrmQ.objects.count() == expected
        tasks.fetch_mirror(shop.cast.shop.pk)


def test_a_push_during_a_fetch_takes_no_second_worker_and_is_not_lost(shop, monkeypatch):
    fetch, pushed = syncing._fetch, []

    def fetch_then_push(*args):
        head = fetch(*args)
        if not pushed:
            pushed.append(shop.git.commit({"new.txt": "new\n"}))
            tasks.fetch_mirror(shop.cast.shop.pk)
            assert Mirror.objects.get().head != pushed[0]
        return head

    monkeypatch.setattr(syncing, "_fetch", fetch_then_push)
    tasks.fetch_mirror(shop.cast.shop.pk)
    assert [Mirror.objects.get().head] == pushed


def test_an_organization_that_has_its_share_of_workers_is_passed_by(shop):
    other = other_mirror("other", str(shop.git.path))
    Mirror.objects.update(attempted_at=None)
    with ExitStack() as stack:
        for _ in range(background.PER_ORGANIZATION):
            name = f"organization-{shop.cast.acme.pk}"
            stack.enter_context(background._one_of(background.PER_ORGANIZATION, name))
        assert tasks.fetch_mirrors() == 1
    assert due_ids() == [shop.cast.shop.pk]
    assert Mirror.objects.get(pk=other.pk).head == shop.git.head


def test_a_silent_host_is_given_up_on_early_and_then_comes_last(shop, silent_url, monkeypatch):
    monkeypatch.setattr(fetching, "ANSWER_SECONDS", 0.2)
    silent = other_mirror("other", silent_url)
    tasks.fetch_mirror(silent.repository_id)
    assert "did not answer" in Mirror.objects.get(pk=silent.pk).error
    Mirror.objects.update(attempted_at=timezone.now() - timedelta(hours=1))
    Mirror.objects.filter(pk=silent.pk).update(attempted_at=None)
    assert due_ids() == [shop.cast.shop.pk, silent.repository_id]


@pytest.mark.parametrize(
    ("fetched", "requested", "error", "is_overdue"),
    [
        (11, None, "", False),
        (13, None, "", True),
        (5, 1, "", False),
        (5, 3, "", True),
        (3, 5, "", False),
        (1, None, "The host cannot be reached.", True),
    ],
)
def test_a_recall_says_when_its_mirror_is_overdue(shop, fetched, requested, error, is_overdue):
    id = shop.remember()
    now, minute = timezone.now(), timedelta(minutes=1)
    requested_at = requested and now - requested * minute
    Mirror.objects.update(fetched_at=now - fetched * minute, requested_at=requested_at, error=error)
    recalled = shop.recall()
    assert [fact["id"] for fact in recalled["facts"]] == [id]
    assert [notice["code"] for notice in recalled["notices"]] == ["mirror_overdue"] * is_overdue


@pytest.mark.django_db
def test_fetches_move_to_a_queue_of_their_own():
    async_task("time.sleep", 600)
    async_task("facts.tasks.fetch_mirror", 1)
    broker = PriorityBroker("memoryportal")
    broker.move_fetches()
    queues = {row.func(): row.key for row in OrmQ.objects.all()}
    assert queues == {
        "time.sleep": "memoryportal",
        "facts.tasks.fetch_mirror": "memoryportal-fetches",
    }


def test_a_new_mirror_is_fetched_while_slow_tasks_hold_every_worker(hosted):
    slow = "from django_q.tasks import async_task as a; [a('time.sleep', 600) for _ in range(5)]"
    hosted.portal.manage("shell", "-c", slow)
    new = {"name": "new", "clone_url": str(hosted.git.path)}
    succeeded(hosted.admin.post("/orgs/acme/repos", json=new))
    wait_for(lambda: hosted.admin.get("/repos/acme/new").json()["mirror"]["head"], "the fetch")
