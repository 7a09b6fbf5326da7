"""A change of rights that commits while an action waits for the lock holds for that action.

Each action is reached through the routes of the role table. It must record exactly what it records
when the same change was made before the request.
"""

import pytest
from django.contrib.auth.models import Group
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.utils import timezone
from rest_framework.test import APIClient

from audit import chain
from audit.models import Event
from facts.models import Memory
from policies import roles
from policies.actions import devices
from policies.models import Organization, Repository, Token, User
from tests.cast import api
from tests.policies.views.clients import signed_in
from tests.routes.table import PEOPLE, TABLE
from tests.routes.test_roles import calls_in
from tests.routes.world import request_for, world  # noqa: F401
from tests.shop import FACTS, FILES

MARK = "an action committed"
WEAKEST_FIRST = ["reader", "writer", "admin", "auditor", "owner", "executive", "operator"]


def remove_roles(user):
    user.groups.clear()
    for grants in roles.USER_GRANTS.values():
        grants.objects.filter(user=user).delete()


def own(user):
    return User.objects.filter(pk=user.pk)


CHANGES = {
    "token revoked": lambda user: Token.objects.update(revoked_at=timezone.now()),
    "deactivated": lambda user: own(user).update(is_active=False),
    "opted out": lambda user: own(user).update(memory="disabled"),
    "roles removed": remove_roles,
    "memory off": lambda user: Organization.objects.update(memory="disabled"),
    "paths excluded": lambda user: Repository.objects.update(excluded_paths=["*"]),
    "review of all": lambda user: Repository.objects.update(review="all"),
    "repository deleted": lambda user: Repository.objects.all().delete(),
}


def more_requests(world):  # noqa: F811
    """For the actions that the role table's own bodies do not reach."""
    ids = world.arguments
    fact, near = ids["facts/<id>"], ids["facts/<id>/settle"]
    replaced = Memory.objects.get(pk=ids["preferences/<id>"])
    Memory.objects.filter(pk=replaced.pk).update(status="replaced")
    device = devices.request_codes(name="laptop", surface="cli", address="")
    code = {"repo": "acme/shop", "path": "Makefile"}
    line = b'{"kind": "preference", "subject": "tabs", "fact": "Indent with tabs."}'
    return [
        ("admin", "PATCH", f"{FACTS}/{fact}", {"revision": 1, "fact": "Cents only."}),
        ("admin", "PATCH", f"{FACTS}/{fact}", {"always": True}),
        ("executive", "PATCH", "/api/v1/orgs/acme", {"enterprise": None}),
        ("admin", "POST", f"{FACTS}/{near}/settle", {"replaces": fact}),
        ("admin", "PATCH", "/api/v1/repos/acme/shop", {"remotes": ["https://git.test/a/b"]}),
        ("admin", "PATCH", "/api/v1/repos/acme/shop", {"username": "git"}),
        ("admin", "PATCH", "/api/v1/repos/acme/shop", {"clone_url": ""}),
        ("admin", "PATCH", f"{FACTS}/{fact}", {"pinned": True}),
        ("admin", "PATCH", "/api/v1/repos/acme/shop/policy", {"index": False}),
        ("admin", "POST", f"/api/v1/spaces/{ids['<space>']}/sources", code),
        ("writer", "PATCH", "/api/v1/user/policy", {"upload_sessions": True}),
        ("writer", "POST", "/login/device", {"code": device.user_code, "do": "approve"}),
        (
            "writer",
            "POST",
            "/settings/data/import",
            lambda: {"file": SimpleUploadedFile("m.jsonl", line), "do": "import"},
        ),
        ("operator", "POST", "/site/users/new", {"username": "robot", "kind": "bot"}),
        ("operator", "POST", f"/site/users/{ids['<user_id>']}/deactivate", {"confirm": "yes"}),
    ]


class Walk:
    def __init__(self, world, monkeypatch):  # noqa: F811
        self.world, self.before_lock = world, None
        people = {name: getattr(world.cast, name) for name in PEOPLE}
        self.tokens = {name: api(user) for name, user in people.items()}
        self.cookies = {name: signed_in(user).cookies for name, user in people.items()}
        lock = chain._lock

        def change_then_lock():
            change, self.before_lock = self.before_lock, None
            if change:
                change()
            lock()
            # A refusal rolls this row back with the rest of the action.
            Group.objects.get_or_create(name=MARK)

        monkeypatch.setattr(chain, "_lock", change_then_lock)

    def send(self, name, method, route, body=None, *, early=None, late=None):
        """What a request wrote, by its events. It is rolled back."""
        user, is_api = getattr(self.world.cast, name), route.lstrip("/").startswith("api/")
        client = self.tokens[name] if is_api else APIClient()
        client.raise_request_exception = not late
        client.cookies.update({} if is_api else self.cookies[name])
        options = {} if is_api or method == "GET" else {"format": "multipart"}
        with transaction.atomic():
            path, body = (route, body) if body else request_for(self.world, method, route, user)
            body = body() if callable(body) else body
            last = chain.checkpoint().size
            Group.objects.filter(name=MARK).delete()
            if early:
                early(user)
            self.before_lock = late and (lambda: late(user))
            response = getattr(client, method.lower())(path, body, **options)
            self.before_lock = None
            events = list(Event.objects.filter(pk__gt=last).order_by("pk"))
            has_committed = Group.objects.filter(name=MARK).exists()
            transaction.set_rollback(True)
        if response.status_code >= 500:
            assert late, (method, route)
            return [response.status_code]
        recorded = [(event.action, event.data.get("status")) for event in events]
        # Some actions, such as a vote, record no event.
        return recorded or ["committed"] * has_committed


def requests_of_the_table():
    for audience, text in TABLE:
        name = "writer" if audience.admitted >= PEOPLE else None
        name = name or next((one for one in WEAKEST_FIRST if one in audience.admitted), None)
        if name and "anonymous" not in audience.admitted:
            yield from ((name, method, route) for method, route in calls_in(text))


@pytest.fixture
def walk(world, monkeypatch):  # noqa: F811
    return Walk(world, monkeypatch)


@pytest.mark.slow
def test_every_action_decides_under_the_lock(walk):
    walked, wrong = set(), []
    for request in [*requests_of_the_table(), *more_requests(walk.world)]:
        if request[1] == "GET" and "export" not in request[2]:
            continue
        if request[1:] == ("PATCH", "api/v1/R"):
            continue  # The table's empty body starts no action. `more_requests` has real ones.
        if not (undisturbed := tuple(walk.send(*request))):
            continue
        # Many requests lead to one action. A repeat gets only the change that stops every action.
        is_repeat = undisturbed in walked and undisturbed != ("committed",)
        walked.add(undisturbed)
        for name in ["deactivated"] if is_repeat else CHANGES:
            change = CHANGES[name]
            raced = walk.send(*request, late=change)
            if raced and raced != (expected := walk.send(*request, early=change)):
                wrong.append(f"{request}, {name}: recorded {raced}, not {expected}")
    assert not wrong, "\n".join(wrong)
    assert len(walked) > 60


@pytest.mark.slow
def test_a_get_takes_the_lock_only_to_record_an_event(walk, shop):
    shop.push({"billing/money.py": None, "till/money.py": FILES["billing/money.py"]})
    filtered = ("reader", "GET", FACTS, {"state": "verified"})
    for request in [filtered, *requests_of_the_table()]:
        if request[1] == "GET":
            assert walk.send(*request) != ["committed"], request
