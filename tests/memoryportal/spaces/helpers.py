"""A space over REST, and a second repository that most of the cast cannot read."""

from dataclasses import dataclass

from rest_framework.test import APIClient

from facts.actions.repositories import set_mirror
from policies.actions import levels, members
from policies.actors import SYSTEM, Actor
from tests.cast import join
from tests.repos import Repo
from tests.shop import succeeded

SPACES = "/api/v1/spaces"
VAULT_FILES = {"ledger/payroll.py": "def payroll_cents():\n    return zorblatt_salaries()\n"}


@dataclass
class Built:
    id: int
    admin: APIClient

    @property
    def url(self):
        return f"{SPACES}/{self.id}"

    def try_add(self, by=None, **fields):
        return (by or self.admin).post(f"{self.url}/sources", fields)

    def add(self, **fields):
        return succeeded(self.try_add(**fields))

    def note(self, text, title="Note"):
        return self.add(kind="note", title=title, text=text)

    def upload(self, data):
        url = f"{self.url}/uploads?name=guide.md"
        return self.admin.post(url, data, content_type="application/octet-stream")

    def try_share(self, whom, role="viewer"):
        return self.admin.put(f"{self.url}/{whom}", {"role": role})

    def share(self, whom, role="viewer"):
        return succeeded(self.try_share(whom, role))

    def read(self, by=None):
        return succeeded((by or self.admin).get(self.url))

    def try_ask(self, by=None, **question):
        return (by or self.admin).post(f"{self.url}/ask", question)

    def ask(self, query="", by=None, **question):
        return succeeded(self.try_ask(by, query=query, **question))

    def paths(self, query="", **question):
        return [passage["path"] for passage in self.ask(query, **question)["passages"]]


def build(client, name="Checkout", **fields):
    return Built(succeeded(client.post(SPACES, {"name": name, **fields}))["id"], client)


def listed(client):
    return [space["name"] for space in succeeded(client.get(SPACES))["results"]]


def add_vault(cast, folder):
    """`acme/vault`, which of the members only the writer reads."""
    git = Repo(folder)
    git.commit(VAULT_FILES)
    vault = levels.create_repository(actor=Actor(cast.owner), organization=cast.acme, name="vault")
    join(cast.acme, cast.operator, "owner")
    set_mirror(actor=Actor(cast.operator), repository=vault, clone_url=str(git.path))
    members.remove_member(actor=SYSTEM, level=cast.acme, user=cast.operator)
    join(vault, cast.writer, "read")
    return vault
