import socket
import sqlite3
import threading
import time
from contextlib import closing
from datetime import timedelta
from queue import SimpleQueue

import pytest
import time_machine
from django.db import connection, transaction
from django.utils import timezone
from django_q.models import Failure
from django_q.tasks import async_task

from facts.actions import expiry
from facts.models import Memory
from facts.search import reembedding, semantics
from memoryportal.server.cluster import Cluster
from tests.hosted import set_up_shop
from tests.portal import wait_for
from tests.shop import VERSION_FACT

SLOW_WORK = "from django_q.tasks import async_task as a; [a('time.sleep', 600) for _ in range(5)]"


def sql(portal, statement):
    with closing(sqlite3.connect(portal.home / "portal.sqlite3", timeout=30)) as db, db:
        return db.execute(statement).fetchall()


@pytest.fixture
def overdue(make_portal, tmp_path):
    """A stopped portal with one memory that is past its time."""
    portal = make_portal(arguments=["--only", "web"]).start()
    hosted = set_up_shop(portal, tmp_path / "shop")
    hosted.store(hosted.agent())
    portal.kill()
    sql(portal, "UPDATE facts_memory SET last_used_at = datetime('now', '-29 days')")
    return portal


def wait_for_the_sweep(portal):
    wait_for(lambda: not sql(portal, "SELECT 1 FROM facts_memory"), "the sweep")
    assert len(sql(portal, "SELECT 1 FROM audit_event WHERE action = 'memory.expire'")) == 1


def test_stock_qcluster_expires_a_memory(overdue):
    wait_for_the_sweep(overdue.launch("manage", "qcluster"))


def test_expiry_passes_a_queue_of_slow_work(overdue):
    overdue.manage("shell", "-c", SLOW_WORK)
    wait_for_the_sweep(overdue.launch("serve", "--only", "worker"))


@pytest.mark.parametrize(
    "command", ["serve --only web --port 0", "serve --only worker", "manage qcluster"]
)
@pytest.mark.parametrize(
    "gap",
    [
        "UPDATE django_q_task SET stopped = datetime('now', '-29 days')",
        "DELETE FROM django_q_task",
    ],
    ids=["swept long ago", "never swept"],
)
def test_a_start_after_a_gap_gives_grace(overdue, command, gap):
    sql(overdue, gap)
    overdue.launch(*command.split())
    graces = "SELECT 1 FROM audit_event WHERE action = 'memory.grace'"
    wait_for(lambda: sql(overdue, graces), "the grace")
    assert "Nothing was overdue" in overdue.manage("expire")
    unused = "SELECT round(julianday() - julianday(last_used_at)) FROM facts_memory"
    assert sql(overdue, unused) == [(21,)]


@pytest.mark.django_db(transaction=True)
def test_a_sweep_spares_what_a_recall_renews_under_its_hands(shop, monkeypatch):
    renewed = shop.remember()
    shop.remember(**VERSION_FACT)
    Memory.objects.update(last_used_at=timezone.now() - timedelta(days=27))
    has_chosen, expire = threading.Event(), expiry._expire
    monkeypatch.setattr(expiry, "_expire", lambda *home: has_chosen.set() or expire(*home))

    def sweep():
        with closing(connection):
            expiry.expire_everything()

    sweeper = threading.Thread(target=sweep)
    with time_machine.travel(timezone.now()) as clock:
        with transaction.atomic():
            assert shop.recalled(query="cents", limit=1) == [renewed]
            # The sweep now sees both as overdue, since the renewal is not yet committed.
            clock.shift(timedelta(days=2))
            sweeper.start()
            assert has_chosen.wait(60)
            time.sleep(0.3)
        sweeper.join(60)
    assert list(Memory.objects.values_list("pk", flat=True)) == [renewed]


@pytest.mark.django_db
def test_a_failed_task_keeps_where_it_failed_but_not_its_message(monkeypatch, caplog):
    monkeypatch.setattr("django.db.connections.close_all", lambda: None)
    monkeypatch.setattr("django.db.close_old_connections", lambda: None)
    cluster, queue = Cluster(), SimpleQueue()
    async_task("builtins.int", "private words")
    queue.put(cluster.broker.get_connection().get().task)
    cluster.work(queue)
    assert Failure.objects.get().result.startswith("ValueError\n  File ")
    assert "ValueError" in caplog.text
    assert "private" not in Failure.objects.get().result + caplog.text


def test_offline_the_model_is_tried_less_and_less_often_with_one_warning(
    settings, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    settings.DATA_FOLDER, settings.EMBEDDING_MODEL = tmp_path, "some/model"
    tries = []
    with time_machine.travel(timezone.now()) as clock:
        for seconds in (0, 10, 30):
            clock.shift(seconds)
            assert not reembedding.download_model()
            tries.append((semantics.models_folder() / ".failures").stat().st_size)
    assert tries == [1, 1, 2]
    assert caplog.text.count("cannot be downloaded") == 1
    assert "The cause: huggingface_hub.errors." in caplog.text


def test_a_failed_download_names_its_cause_but_no_password(settings, tmp_path, monkeypatch, caplog):
    for name in ("HF_HUB_OFFLINE", "NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    # Bound and not listening, so that whatever is tried is refused on this machine.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("HF_ENDPOINT", f"http://{address}")
        for name in ("ALL_PROXY", "all_proxy"):
            monkeypatch.setenv(name, f"socks://me:hunter2@{address}")
        settings.DATA_FOLDER, settings.EMBEDDING_MODEL = tmp_path, "some/model"
        assert not reembedding.download_model()
    assert "socks://" in caplog.text
    assert "hunter2" not in caplog.text
