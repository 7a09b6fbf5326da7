"""Two web nodes and a worker, each with a data folder of its own, on one PostgreSQL."""

import shutil
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from tests.hosted import Hosted, set_up_shop
from tests.memoryportal.operations.writers import FACTS
from tests.portal import Portal, wait_for
from tests.repos import Repo
from tests.shop import FILES, VERSION_FACT, succeeded

KEY = {"MEMORYPORTAL_SECRET_KEY": "the same on every node " * 3}


@dataclass
class Nodes:
    first: Hosted
    second: Portal
    worker: Portal
    database: dict

    def agents(self):
        token = self.first.token()
        return self.first.portal.api(token), self.second.api(token)


@pytest.fixture(scope="module")
def nodes(postgres, model_folder, tmp_path_factory):
    database, folder = postgres.new_database(), tmp_path_factory.mktemp("nodes")
    env = database | KEY | {"MEMORYPORTAL_EMBEDDING_MODEL": str(model_folder)}
    roles = {"first": "web", "second": "web", "worker": "worker"}
    with ExitStack() as stack:
        portals = [
            Portal(folder / name, env=env, arguments=["--only", role])
            for name, role in roles.items()
        ]
        # All at once, so that they race to migrate the empty database.
        for portal in portals:
            stack.callback(portal.close)
            portal.launch()
        first, second, worker = (portal.wait_until_up() for portal in portals)
        yield Nodes(set_up_shop(first, folder / "shop"), second, worker, database)


def recall(agent, **fields):
    return succeeded(agent.post("/recall", json={"repo": "acme/shop", **fields}))


def ids(memories):
    return [memory["id"] for memory in memories]


def test_what_one_node_acknowledges_holds_on_the_other_at_the_next_call(nodes):
    first, (here, there) = nodes.first, nodes.agents()
    money, version = first.store(here)["id"], first.store(there, **VERSION_FACT)["id"]
    for query, best in (("how are prices stored", money), ("change the API version", version)):
        one, other = recall(here, query=query), recall(there, query=query)
        assert one["notices"] == other["notices"] == []
        assert (one["ranking"], one["facts"][0]["id"]) == ("hybrid", best)
        assert (ids(other["facts"]), other["ranking"]) == (ids(one["facts"]), "hybrid")

    succeeded(first.admin.patch("/user/policy", json={"memory": "disabled"}))
    assert recall(there)["facts"] == []
    succeeded(first.admin.patch("/user/policy", json={"memory": "enabled"}))
    assert sorted(ids(recall(there)["facts"])) == [money, version]

    assert first.admin.delete(f"{FACTS}/{version}").status_code == 204
    assert ids(recall(there)["facts"]) == [money]

    first.git.commit({"billing/money.py": FILES["billing/money.py"].replace("100", "1000")})
    succeeded(first.admin.post("/repos/acme/shop/sync"))
    assert recall(there)["facts"] == []
    wait_for(lambda: ids(recall(there)["recheck"]) == [money], "the edit to show")


def test_a_web_node_fetches_ahead_of_need_and_drops_what_is_deleted(nodes, tmp_path):
    admin, (here, there), git = nodes.first.admin, nodes.agents(), Repo(tmp_path / "till")
    git.commit(FILES)
    succeeded(admin.post("/orgs/acme/repos", json={"name": "till", "clone_url": str(git.path)}))
    stored = succeeded(here.post("/repos/acme/till/facts", json=VERSION_FACT))["memory"]

    def copies(portal):
        sources = portal.home.glob("mirrors/*/source")
        return [one.parent for one in sources if one.read_text().endswith("till")]

    (copy,) = wait_for(lambda: copies(nodes.second), "the second node to fetch unasked")
    wait_for((copy / "generation").exists, "its fetch to end")
    shutil.rmtree(git.path)
    assert ids(recall(there, repo="acme/till")["facts"]) == [stored["id"]]

    assert admin.delete("/repos/acme/till").status_code == 204
    homes = [portal.home for portal in (nodes.first.portal, nodes.second, nodes.worker)]
    everywhere = [home / "mirrors" / copy.name for home in homes]
    wait_for(lambda: not any(path.exists() for path in everywhere), "the copies to go")


def test_a_schedule_fires_once_however_many_workers_run(nodes, postgres, make_portal):
    make_portal(migrated=False, env=nodes.database | KEY, arguments=["--only", "worker"]).start()
    with postgres.connect(nodes.database) as sql, postgres.connect(nodes.database) as holder:

        def count(query):
            return sql.execute(f"SELECT count(*) FROM {query}").fetchone()[0]

        # Both schedulers are made to wait at the same row, and are let go in the same moment.
        holder.execute("BEGIN; LOCK django_q_schedule")
        holder.execute(
            "INSERT INTO django_q_schedule (func, args, schedule_type, minutes, repeats, next_run) "
            "VALUES ('math.floor', '7.5', 'I', 60, -1, now())"
        )
        waiting = "pg_locks WHERE NOT granted AND relation = 'django_q_schedule'::regclass"
        wait_for(lambda: count(waiting) == 2, "both schedulers")
        holder.execute("COMMIT")
        runs = "django_q_task WHERE func = 'math.floor'"
        wait_for(lambda: count(runs) and not count("django_q_ormq"), "the queue to empty")
        assert count(runs) == 1


def test_a_node_with_another_secret_key_does_not_start(nodes, make_portal):
    stranger = make_portal(migrated=False, env=nodes.database)
    for command in (["serve", "--port", "0", "--only", "web"], ["manage", "qcluster"]):
        done = stranger.run(*command)
        assert done.returncode == 1
        assert "the same MEMORYPORTAL_SECRET_KEY" in done.stderr
        assert "Traceback" not in done.stderr
