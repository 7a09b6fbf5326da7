"""Eight clients that store and delete without pause, and a ledger of what they were told."""

import itertools
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.portal import wait_for
from tests.shop import MONEY_FACT, succeeded

FACTS = "/repos/acme/shop/facts"
WRITERS = 8
UNLIMITED = {"MEMORYPORTAL_RATE_LIMIT": "10000000"}


class Writers:
    def __init__(self, hosted, *, deleting=True):
        self.hosted, self.deleting = hosted, deleting
        self.stored, self.deleted, self.doomed = {}, set(), set()
        self.refusals = []
        self._numbers, self._stopping = itertools.count(), threading.Event()

    def __enter__(self):
        self._pool = ThreadPoolExecutor(WRITERS)
        agents = [self.hosted.agent() for _ in range(WRITERS)]
        self._runs = [self._pool.submit(self._write, agent) for agent in agents]
        return self

    def __exit__(self, *exception):
        self._stopping.set()
        self._pool.shutdown()
        for run in self._runs:
            run.result()

    def store_more(self, count):
        goal = len(self.stored) + count
        wait_for(lambda: len(self.stored) >= goal, f"{count} more stores")

    def refused(self):
        return Counter((reply.status_code, reply.json()["code"]) for reply in self.refusals)

    def _write(self, agent):
        while not self._stopping.is_set():
            try:
                self._store_and_perhaps_delete(agent, next(self._numbers))
            except httpx.TransportError:
                time.sleep(0.1)
            except httpx.HTTPStatusError as refusal:
                self.refusals.append(refusal.response)
                time.sleep(0.1)

    def _store_and_perhaps_delete(self, agent, number):
        text = f"Rule number {number} holds."
        reply = agent.post(FACTS, json=MONEY_FACT | {"fact": text, "distinct": True})
        id = reply.raise_for_status().json()["memory"]["id"]
        assert id not in self.stored
        self.stored[id] = text
        if self.deleting and number % 5 == 0:
            self.doomed.add(id)
            self.hosted.admin.delete(f"{FACTS}/{id}").raise_for_status()
            self.deleted.add(id)

    def assert_nothing_is_lost(self):
        present = audited_facts(self.hosted.admin)
        kept = {id: text for id, text in self.stored.items() if id not in self.doomed}
        assert kept.items() <= present.items()
        assert self.deleted and not self.deleted & present.keys()
        assert "is sound" in self.hosted.portal.manage("verifyaudit")
        print(f"stored {len(self.stored)}, deleted {len(self.deleted)}, refused {self.refused()}")


def everything(client, path):
    rows, following = [], f"{path}?per_page=1000"
    while following:
        page = succeeded(client.get(following))
        rows, following = rows + page["results"], page["next"]
    return rows


def audited_facts(admin):
    """The facts by id, once it is checked that they are exactly those that the log leaves."""
    facts = {fact["id"]: fact for fact in everything(admin, FACTS)}
    events = everything(admin, "/orgs/acme/audit-log")
    created = [event["data"]["id"] for event in events if event["action"] == "fact.create"]
    deletions = [event["data"]["ids"] for event in events if event["action"] == "fact.delete"]
    assert len(created) == len(set(created))
    assert facts.keys() == set(created).difference(*deletions)
    assert {fact["evidence"] for fact in facts.values()} == {"verified"}
    return {id: fact["fact"] for id, fact in facts.items()}
