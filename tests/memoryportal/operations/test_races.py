"""Readers, writers, curators, opt-outs, erasures and deletions at once, on two web processes."""

import itertools
import json
import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.hosted import set_up_shop
from tests.memoryportal.operations.test_nodes import KEY
from tests.memoryportal.operations.writers import UNLIMITED, everything
from tests.portal import Portal
from tests.shop import MONEY_FACT, succeeded

USERS = ("ada", "bob", "cyd")
ROUNDS = 4
ACCOUNTS = f"""
import json
from policies.actions import accounts, tokens
from policies.actors import SYSTEM
users = [accounts.create_user(actor=SYSTEM, username=name) for name in {USERS}]
print(json.dumps({{
    user.username: [tokens.create_token(actor=SYSTEM, user=user, surface=surface)[1]
                    for surface in ("cli", "admin")]
    for user in users
}}))
"""
WRITES = {"fact.create", "fact.confirm", "preference.create", "session.create", "session.save"}


class Caller:
    """One thread's seeded choices. Each call goes to either web process."""

    def __init__(self, run, token, seed):
        self.run, self.random = run, random.Random(seed)
        self.clients = [portal.api(token) for portal in run.portals]

    def call(self, method, path, body=None):
        reply = self.random.choice(self.clients).request(method, path, json=body)
        assert reply.status_code < 500, (method, path, reply.text)
        return reply

    def repository(self):
        return self.random.choice(["shop", "shop", "till"])

    def recent(self, repository, count=1):
        ids = self.run.stored[repository][-12:] or [1]
        return self.random.sample(ids, min(count, len(ids)))

    def read(self):
        name = self.repository()
        self.call("POST", "/recall", {"repo": f"acme/{name}"})
        self.call("POST", "/recall/uses", {"repo": f"acme/{name}", "ids": self.recent(name, 12)})
        if self.random.random() < 0.2:
            self.call("GET", f"/repos/acme/{name}/facts?state=verified")

    def write(self):
        name, text = self.repository(), f"Rule {next(self.run.numbers)} holds."
        (other,) = self.recent(name)
        settled = self.random.choice([{"distinct": True}, {"distinct": True}, {"replaces": other}])
        reply = self.call(
            "POST", f"/repos/acme/{name}/facts", MONEY_FACT | {"fact": text} | settled
        )
        if reply.status_code == 201:
            self.run.stored[name].append(reply.json()["memory"]["id"])
        self.call("POST", "/user/preferences", {"subject": text, "fact": text, "distinct": True})
        if self.random.random() < 0.5:
            self.call("POST", f"/memories/{other}/votes", {"direction": "upvote"})
        else:
            self.call("POST", "/sessions", {"id": "work"})
            self.call("POST", "/sessions/work/checkpoints", {"title": text})

    def curate(self):
        name = self.repository()
        verb = self.random.choice(["approve", "approve", "delete", "reject"])
        ids = self.recent(name, 4 if verb == "approve" else 1)
        self.call("POST", f"/repos/acme/{name}/facts/{verb}", {"ids": ids})

    def opt_out_and_erase(self, user):
        succeeded(self.call("PATCH", "/user/policy", {"memory": "disabled"}))
        succeeded(self.call("DELETE", f"/user/data?confirm={user}"))
        for kind in ("/user/preferences", "/sessions", "/user/preferences"):
            assert succeeded(self.call("GET", kind))["results"] == []
        succeeded(self.call("PATCH", "/user/policy", {"memory": "enabled"}))

    def remove_and_admit(self, user):
        assert self.call("DELETE", f"/orgs/acme/members/{user}").status_code == 204
        succeeded(self.call("PUT", f"/orgs/acme/members/{user}", {"role": "member"}))

    def delete_and_create(self):
        assert self.call("DELETE", "/repos/acme/till").status_code == 204
        succeeded(self.call("POST", "/orgs/acme/repos", {"name": "till"}))


class Run:
    def __init__(self, portals):
        self.portals, self.numbers, self.seeds = portals, itertools.count(), itertools.count()
        self.stored, self.stopping = {"shop": [], "till": []}, threading.Event()

    def caller(self, token):
        return Caller(self, token, next(self.seeds))

    def until_stopped(self, step):
        while not self.stopping.is_set():
            step()

    def between_stores(self, step, *arguments):
        """A fixed number of rounds, each once more was stored, so that there is work to disturb."""
        for _ in range(ROUNDS):
            goal = len(self.stored["shop"]) + 6
            while len(self.stored["shop"]) < goal and not self.stopping.wait(0.01):
                pass
            step(*arguments)


@pytest.fixture
def portals(postgres, tmp_path):
    env = postgres.new_database() | KEY | UNLIMITED
    with ExitStack() as stack:
        both = [Portal(tmp_path / name, env=env, arguments=["--only", "web"]) for name in "ab"]
        for portal in both:
            stack.callback(portal.close)
            portal.launch()
        yield [portal.wait_until_up() for portal in both]


def writes_after_their_refusal(events):
    opted_out, removed, late = set(), set(), []
    for event in events:
        action, user = event["action"], event["user"]
        if action in ("user.opt_out", "user.opt_in"):
            opted_out ^= {user}
        elif action == "member.remove":
            removed.add(user)
        elif action == "member.add":
            removed.discard(user)
        elif action in WRITES:
            barred = opted_out | (removed if action.startswith("fact.") else set())
            late += [event] if event["actor"] in barred else []
    return late


def test_no_call_fails_or_outlives_its_refusal(portals, postgres, tmp_path):
    hosted = set_up_shop(portals[0], tmp_path / "shop")
    admin, owner = hosted.admin, hosted.token("admin")
    tokens = json.loads(portals[0].manage("shell", "-v0", "-c", ACCOUNTS))
    succeeded(admin.patch("/orgs/acme/policy", json={"base_role": "write"}))
    succeeded(admin.post("/orgs/acme/repos", json={"name": "till"}))
    for user in USERS:
        succeeded(admin.put(f"/orgs/acme/members/{user}", json={"role": "member"}))

    run, log = Run(portals), Path(postgres.folder, "log")
    logged = len(log.read_text())
    loops = [run.caller(hosted.token()).read for _ in range(3)] + [run.caller(owner).curate]
    loops += [run.caller(tokens[user][0]).write for user in (*USERS, "ada")]
    rounds = [
        (run.caller(tokens["ada"][1]).opt_out_and_erase, "ada"),
        (run.caller(owner).remove_and_admit, "bob"),
        (run.caller(owner).delete_and_create,),
    ]
    with ThreadPoolExecutor(len(loops) + len(rounds)) as pool:
        looping = [pool.submit(run.until_stopped, step) for step in loops]
        for one in looping:
            one.add_done_callback(lambda _: run.stopping.set())
        try:
            for one in [pool.submit(run.between_stores, *step) for step in rounds]:
                one.result()
        finally:
            run.stopping.set()
    for one in looping:
        one.result()

    events = sorted(everything(admin, "/orgs/acme/audit-log"), key=lambda event: event["id"])
    counts = Counter(event["action"] for event in events)
    print(counts)
    assert counts["user.opt_out"] == counts["member.remove"] == counts["repo.delete"] == ROUNDS
    assert counts["fact.create"] >= 6 * ROUNDS
    assert writes_after_their_refusal(events) == []
    assert "deadlock" not in log.read_text()[logged:]
    assert "is sound" in portals[0].manage("verifyaudit")
