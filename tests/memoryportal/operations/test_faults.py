"""Kills, a database that goes away, and a full disk, each in the middle of eight writers' work."""

import os
import resource
import signal
import sqlite3
from contextlib import closing

import psutil

from tests.hosted import call_tool, rpc, set_up_shop
from tests.memoryportal.operations.writers import FACTS, UNLIMITED, Writers
from tests.portal import wait_for
from tests.shop import MONEY_FACT, refusal

OUTAGE = (503, "database_unavailable")
KILLS = 20


def test_twenty_kills_lose_nothing(make_portal, new_database, tmp_path):
    portal = make_portal(env=new_database() | UNLIMITED, arguments=["--only", "web"]).start()
    with Writers(set_up_shop(portal, tmp_path / "shop")) as writers:
        for kill in range(KILLS):
            writers.store_more(4 + kill % 5)
            os.killpg(portal.process.pid, signal.SIGKILL)
            portal.process.wait()
            portal.start()
    assert not writers.refused()
    writers.assert_nothing_is_lost()


def test_a_crash_of_postgresql_is_a_503_until_it_is_back(make_portal, postgres, tmp_path):
    database = postgres.new_database()
    portal = make_portal(env=database | UNLIMITED | {"MEMORYPORTAL_METRICS_TOKEN": "t"}).start()
    hosted = set_up_shop(portal, tmp_path / "shop")
    token = hosted.token()
    with Writers(hosted) as writers:
        writers.store_more(30)
        postgres.crash()
        try:
            assert_every_door_says_unavailable(hosted, token)
            wait_for(lambda: writers.refusals, "a refusal")
        finally:
            postgres.start()
        writers.store_more(30)
    assert writers.refused().keys() == {OUTAGE}
    writers.assert_nothing_is_lost()
    assert call_tool(portal, token, "recall_memories", repo="acme/shop")["structuredContent"][
        "facts"
    ]

    with postgres.connect(database) as sql:
        sql.execute("UPDATE facts_memory SET last_used_at = now() - interval '29 days'")
        sql.execute("UPDATE django_q_schedule SET next_run = now()")
        left = "SELECT count(*) FROM facts_memory"
        wait_for(lambda: sql.execute(left).fetchone() == (0,), "the worker to sweep again")
    assert "does not answer" in portal.output
    assert "Traceback" not in portal.output


def assert_every_door_says_unavailable(hosted, token):
    portal = hosted.portal
    for reply in (
        hosted.admin.get(FACTS),
        rpc(portal, token, "tools/list"),
        portal.get("/healthz"),
        portal.get("/readyz"),
    ):
        assert (refusal(reply), reply.headers["Retry-After"]) == (OUTAGE, "5")
    page = portal.get("/", headers={"Cookie": f"sessionid={'a' * 32}"})
    assert (page.status_code, "database does not answer" in page.text) == (503, True)
    metrics = portal.get("/metrics", headers={"Authorization": "Bearer t"})
    assert "memoryportal_database_up 0.0" in metrics.text


def test_a_full_disk_is_a_503_until_there_is_room(make_portal, tmp_path):
    portal = make_portal(env=UNLIMITED, arguments=["--only", "web"]).start()
    server = psutil.Process(portal.process.pid)
    no_limit = server.rlimit(resource.RLIMIT_FSIZE)
    with Writers(set_up_shop(portal, tmp_path / "shop")) as writers:
        writers.store_more(20)
        full = (portal.home / "portal.sqlite3").stat().st_size
        server.rlimit(resource.RLIMIT_FSIZE, (full, no_limit[1]))
        wait_for(lambda: len(writers.refusals) >= 20, "the disk to fill")
        server.rlimit(resource.RLIMIT_FSIZE, no_limit)
        writers.store_more(20)
    assert writers.refused().keys() == {OUTAGE}
    assert "disk is full" in writers.refusals[0].json()["detail"]
    writers.assert_nothing_is_lost()


def test_a_locked_database_is_a_503_until_it_is_let_go(
    make_portal, new_database, request, tmp_path
):
    database = new_database()
    env = database | {"MEMORYPORTAL_DATABASE_TIMEOUT": "1"}
    portal = make_portal(env=env, arguments=["--only", "web"]).start()
    hosted = set_up_shop(portal, tmp_path / "shop")
    token = hosted.token()
    agent = portal.api(token)
    hosted.store(agent, fact="Fetched before the lock is taken.")
    if database:
        other = request.getfixturevalue("postgres").connect(database)
    else:
        other = sqlite3.connect(portal.home / "portal.sqlite3")
    with closing(other):
        other.execute("BEGIN")
        other.execute("UPDATE audit_head SET size = size")
        reply = agent.post(FACTS, json=MONEY_FACT)
        stored = call_tool(
            portal, token, "store_memory", scope="repository", repo="acme/shop", **MONEY_FACT
        )
    assert (refusal(reply), "is locked" in reply.text) == (OUTAGE, True)
    assert stored["isError"]
    assert stored["content"][0]["text"].startswith("database_unavailable: ")
    assert hosted.store(agent)["status"] == "active"
