"""Keeping and forgetting, on the real server with its real worker and files."""

import sqlite3
from contextlib import closing

from tests.portal import wait_for
from tests.shop import VERSION_FACT, succeeded

FACTS = "/repos/acme/shop/facts"
GITHUB_TOKEN = "ghp_" + "R8kq2ZtV5mXw9LpB3nYc7HdF1sGj4A" + "0eU6iO"


def events(hosted, action):
    log = hosted.admin.get("/orgs/acme/audit-log", params={"phrase": f"action:{action}"})
    return succeeded(log)["results"]


def test_the_scheduled_sweep_of_a_real_cluster_expires_a_memory(hosted):
    agent = hosted.agent()
    unused, used = hosted.store(agent)["id"], hosted.store(agent, **VERSION_FACT)["id"]
    with closing(sqlite3.connect(hosted.portal.home / "portal.sqlite3", timeout=30)) as db, db:
        aged = "UPDATE facts_memory SET last_used_at = datetime('now', '-29 days') WHERE id = ?"
        db.execute(aged, [unused])
    hosted.portal.kill()
    hosted.portal.start()

    (event,) = wait_for(lambda: events(hosted, "memory.expire"), "the sweep")
    assert event["data"]["ids"] == [unused]
    assert [fact["id"] for fact in succeeded(hosted.admin.get(FACTS))["results"]] == [used]
    wait_for(lambda: not hosted.files_holding("never floats"), "the text to leave the files")


def test_a_deleted_word_is_in_no_route_file_or_log(hosted):
    agent = hosted.agent()
    words = ("zorblatt", "quuxify", "plughxyzzy", "frobnitz")
    id = hosted.store(agent, fact="Amounts are zorblatt cents.")["id"]
    recall = {"repo": "acme/shop", "query": " ".join(words)}
    assert "zorblatt" in agent.post("/recall", json=recall).text
    succeeded(hosted.admin.patch(f"{FACTS}/{id}", json={"fact": "Use quuxify.", "revision": 1}))
    vote = {"direction": "upvote", "reason": "plughxyzzy"}
    succeeded(agent.post(f"/memories/{id}/votes", json=vote))
    wish = succeeded(agent.post("/user/preferences", json={"subject": "a", "fact": "frobnitz"}))
    assert all(map(hosted.files_holding, words))

    assert hosted.admin.delete(f"{FACTS}/{id}").status_code == 204
    assert agent.delete(f"/user/preferences/{wish['memory']['id']}").status_code == 204
    routes = (FACTS, f"{FACTS}/{id}", f"{FACTS}/export", "/user/export", "/orgs/acme/audit-log")
    shown = [hosted.admin.get(route).text for route in routes]
    shown += [agent.post("/recall", json=recall).text, hosted.portal.output]
    for word in words:
        assert hosted.admin.get(FACTS, params={"q": word}).json()["results"] == []
        assert (word in "".join(shown), hosted.files_holding(word)) == (False, [])
    (event,) = events(hosted, "fact.delete")
    assert (event["actor"], event["data"]["ids"], bool(event["created_at"])) == (
        "owner",
        [id],
        True,
    )


def test_a_refused_secret_reaches_no_file_or_log(hosted):
    fact = {"subject": "deploy", "fact": f"Use {GITHUB_TOKEN}.", "citations": "Makefile:2"}
    assert hosted.agent().post(FACTS, json=fact).json()["code"] == "secret_detected"
    assert (hosted.files_holding(GITHUB_TOKEN), GITHUB_TOKEN in hosted.portal.output) == ([], False)


def test_an_acknowledged_store_survives_a_kill(hosted):
    agent = hosted.agent()
    id = hosted.store(agent)["id"]
    hosted.portal.kill()
    hosted.portal.start()
    recalled = succeeded(agent.post("/recall", json={"repo": "acme/shop"}))
    assert [fact["id"] for fact in recalled["facts"]] == [id]
    assert len(events(hosted, "fact.create")) == 1
