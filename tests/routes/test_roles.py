"""Every page and API route, asked by every role."""

import re
from functools import cache

import pytest
from django.db import transaction
from django.urls import URLResolver, get_resolver
from rest_framework.test import APIClient

from tests.cast import api
from tests.policies.views.clients import signed_in
from tests.routes.table import CONFLICTS, PEOPLE, SIGNED, TABLE
from tests.routes.world import request_for, world  # noqa: F401

LEVELS = {
    "repos/<org>/<repo>": "R",
    "orgs/<org>": "O",
    "enterprises/<enterprise>": "E",
    "spaces/<space>": "S",
    "spaces/<space_id>": "S",
}
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
WEAKEST_FIRST = [
    *("anonymous", "outsider", "operator", "member", "reader", "auditor"),
    *("writer", "agent", "admin", "owner", "executive"),
]


def routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + re.sub(r"<\w+:", "<", str(pattern.pattern))
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, route)
        else:
            for address, letter in LEVELS.items():
                route = route.replace(address, letter)
            yield route or "/", getattr(pattern.callback, "view_class", None)


@cache
def served():
    """Each route's methods. A browser sends only two."""
    return {
        route: [
            method
            for method in (METHODS if route.startswith("api/") else METHODS[:2])
            if (hasattr(view, method.lower()) if view else method == "GET")
        ]
        for route, view in routes(get_resolver().url_patterns)
    }


def calls_in(text):
    for entry in filter(None, map(str.strip, re.split(r"[|\n]", text))):
        methods, _, route = entry.rpartition(" ")
        for method in methods.split(",") if methods else served().get(route, ["?"]):
            yield method, route


def test_the_table_names_every_route_once():
    listed = [call for _, text in TABLE for call in calls_in(text)]
    listed += [("POST", route) for route in SIGNED]
    every = [(method, route) for route, methods in served().items() for method in methods]
    assert set(listed) ^ set(every) == set()
    assert len(listed) == len(every)


def outcome(response):
    if response.status_code == 401 or response.get("Location", "").startswith("/accounts/login/?"):
        return "sign in"
    status = response.status_code
    return status if status >= 400 else "admitted"


def expected(audience, name, route):
    if name in audience.admitted:
        return {"admitted"}
    if name == "anonymous":
        return {"sign in"} if audience.admitted else {"sign in", 404}
    if name == "member" and route.startswith(("R/", "api/v1/R", "api/v1/recall")):
        # Without a role, a repository answers as if it were missing.
        return {404}
    return {403} if name in audience.forbidden else {404}


def borderline(audience, names):
    """The weakest role that is admitted, and the strongest that is refused."""
    admitted = [name for name in WEAKEST_FIRST if name in names and name in audience.admitted]
    refused = [name for name in WEAKEST_FIRST if name in names and name not in audience.admitted]
    return admitted[:1] + refused[-1:]


def all_others(audience, names):
    return [name for name in names if name not in borderline(audience, names)]


@pytest.mark.parametrize("roles", [borderline, pytest.param(all_others, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("audience", "text"), TABLE, ids=range(len(TABLE)))
def test_each_role_gets_what_the_table_says(world, audience, text, roles):  # noqa: F811
    people = {name: getattr(world.cast, name) for name in PEOPLE}
    tokens = {"agent": api(world.cast.owner, "cli"), "anonymous": APIClient()}
    tokens["anonymous"].default_format = "json"
    cookies = {"anonymous": {}}
    callers, visitors = roles(audience, WEAKEST_FIRST), roles(audience, [*PEOPLE, "anonymous"])
    tokens |= {name: api(people[name]) for name in PEOPLE.intersection(callers)}
    cookies |= {name: signed_in(people[name]).cookies for name in PEOPLE.intersection(visitors)}
    wrong = []
    for method, route in calls_in(text):
        is_api = route.startswith("api/")
        for name in callers if is_api else visitors:
            client = tokens[name] if is_api else APIClient()
            client.cookies.update({} if is_api else cookies[name])
            with transaction.atomic():
                path, body = request_for(world, method, route, people.get(name, world.cast.owner))
                send = getattr(client, method.lower())
                options = {} if is_api or method == "GET" else {"format": "multipart"}
                response = send(path, body, **options)
                transaction.set_rollback(True)
            got = outcome(response)
            if got not in (
                {409} if (method, route, name) in CONFLICTS else expected(audience, name, route)
            ):
                wrong.append(f"{method} {route}: {name} got {got} {getattr(response, 'data', '')}")
    assert not wrong, "\n".join(wrong)


def test_no_token_opens_the_webhook(world):  # noqa: F811
    for route in SIGNED:
        path, _ = request_for(world, "POST", route, world.cast.owner)
        assert api(world.cast.owner).post(path).status_code == 401
