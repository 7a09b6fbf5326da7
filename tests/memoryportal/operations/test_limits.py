"""Every size limit, on a server that the kernel stops if refusing takes much memory or time."""

import resource
import sqlite3
from contextlib import closing

import psutil

from facts import limits
from tests.hosted import call_tool, set_up_shop
from tests.memoryportal.operations.writers import FACTS
from tests.shop import MONEY_FACT, succeeded

MEGABYTE = 1024 * 1024
SPARE_MEGABYTES = 150
SPARE_CPU_SECONDS = 10
PREFERENCES = "/user/preferences"


def cap(portal):
    server = psutil.Process(portal.process.pid)
    memory = server.memory_info().data + SPARE_MEGABYTES * MEGABYTE
    seconds = int(sum(server.cpu_times()[:2])) + SPARE_CPU_SECONDS
    server.rlimit(resource.RLIMIT_DATA, (memory, memory))
    server.rlimit(resource.RLIMIT_CPU, (seconds, seconds))


def fill(portal, id, total):
    """Copies a memory's row until there are `total` of it."""
    with closing(sqlite3.connect(portal.home / "portal.sqlite3", timeout=30)) as db, db:
        names = [row[1] for row in db.execute("PRAGMA table_info(facts_memory)") if row[1] != "id"]
        columns = ", ".join(names)
        db.execute(
            "WITH RECURSIVE copies(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < ?) "
            f"INSERT INTO facts_memory ({columns}) SELECT {columns} FROM facts_memory, copies "
            "WHERE id = ?",
            [total, id],
        )


def assert_refused(reply, limit):
    assert 400 <= reply.status_code < 500, reply.text
    assert limit in reply.json()["detail"].replace(",", "")
    assert len(reply.content) < 2_000


def test_each_limit_is_named_quickly(make_portal, tmp_path):
    portal = make_portal(arguments=["--only", "web"]).start()
    hosted = set_up_shop(portal, tmp_path / "shop")
    lines = "".join(f"value_{number} = {number}\n" for number in range(300))
    files = {"long.py": lines, "big.txt": "a\n" * (5 * MEGABYTE // 2 + 1)}
    hosted.git.commit(files | {"huge.txt": b"a\n" * (100 * MEGABYTE // 2)})
    token = hosted.token()
    agent = portal.api(token)
    succeeded(hosted.admin.post("/repos/acme/shop/sync"))
    fact = hosted.store(agent)
    wish = succeeded(agent.post(PREFERENCES, json={"subject": "tabs", "fact": "Use tabs."}))
    cap(portal)

    def store(**fields):
        return agent.post(FACTS, json=MONEY_FACT | {"distinct": True} | fields)

    for field, limit in {"subject": 100, "fact": 1_000, "reason": 2_000}.items():
        for length in (limit + 1, 900_000):
            assert_refused(store(**{field: "a" * length}), str(limit))
    for length in (8_001, 900_000):
        assert_refused(agent.post("/recall", json={"query": "a" * length}), "8000")
        assert call_tool(portal, token, "recall_memories", query="a" * length)["isError"]
    for count in (21, 50_000):
        assert_refused(store(citations=[f"long.py:{n + 1}" for n in range(count)]), "20")
    for last in (201, 999_999_999):
        assert_refused(store(citations=f"long.py:1-{last}"), "200")
    for citation in ("big.txt:1", "huge.txt:1", "huge.txt"):
        assert_refused(store(citations=citation), "5 MB")

    for path, megabytes in ((FACTS, 1), (f"{portal.url}/mcp", 1), (f"{FACTS}/import", 50)):
        assert_refused(
            agent.post(path, content=b" " * (megabytes * MEGABYTE + 1)), f"{megabytes} MB"
        )
        stream = (b" " * MEGABYTE for _ in range(megabytes + 2))
        assert_refused(agent.post(path, content=stream), f"{megabytes} MB")

    fill(portal, fact["id"], limits.FACTS_PER_REPOSITORY)
    assert_refused(store(fact="One too many."), "50000")
    fill(portal, wish["memory"]["id"], limits.PREFERENCES_PER_USER)
    assert_refused(agent.post(PREFERENCES, json={"subject": "a", "fact": "One more."}), "1000")
    assert portal.get("/healthz").status_code == 200
