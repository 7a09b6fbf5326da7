from dataclasses import dataclass

import pytest
from rest_framework.test import APIClient

from tests.cast import api
from tests.memoryportal.client.fixtures import dev, founder, team  # noqa: F401
from tests.shop import succeeded

SESSIONS = "/api/v1/sessions"
KEY = "ghp" + "_" + "q7Xk2Lm9Vb4Nc8Zr1Ty6Ws3Pd5Hj0Fg" + "A2eUo"


@dataclass
class History:
    client: APIClient

    def open(self, id="work", **fields):
        return self.client.post(SESSIONS, {"id": id, "repo": "acme/shop", **fields})

    def try_save(self, id="work", **fields):
        return self.client.post(f"{SESSIONS}/{id}/checkpoints", {"title": "Walrus", **fields})

    def save(self, id="work", repo="acme/shop", **fields):
        succeeded(self.open(id, repo=repo))
        return succeeded(self.try_save(id, **fields))

    def try_resume(self, id="work", **fields):
        return self.client.post(f"{SESSIONS}/{id}/resume", fields)

    def resume(self, id="work", **fields):
        return succeeded(self.try_resume(id, **fields))

    def show(self, id="work"):
        return succeeded(self.client.get(f"{SESSIONS}/{id}"))

    def found(self, q="", **query):
        page = succeeded(self.client.get(SESSIONS, {"q": q, **query}))
        return [session["id"] for session in page["results"]]


@pytest.fixture
def history(cast):
    """The writer's, through an agent's token."""
    return History(api(cast.writer, "cli"))


@pytest.fixture
def in_person(cast):
    return History(api(cast.writer))
