"""What holds for all routes of this app, taken from the OpenAPI document so none is missed."""

import json
import re

import pytest
from django.db import transaction
from django.urls import include, path
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema
from rest_framework.test import APIClient

from policies.actions import members, teams
from policies.actors import Actor
from policies.models import User
from tests.cast import api

NAMES = {"enterprise": "corp", "org": "acme", "repo": "shop", "user": "member", "team": "web"}
GOOD = {"slug": "fresh", "name": "fresh", "role": "admin", "surface": "cli", "user": "member"}
ODD_TEXT = ["%00", "acme%00x", "%ED%A0%80", "%FF", "9" * 30, "9" * 5000, "x" * 60_000, "-1", "%25"]
ODD_JSON = [
    *("null", "true", "-1", "1e999", "NaN", "9" * 30, '""', "[]", "{}", "[null]", "[[]]"),
    *('"\\u0000"', '"\\ud800"', '["\\ud800"]', '["a\\u0000/b"]', '{"\\ud800": 1}'),
    json.dumps("x" * 60_000),
    "[" * 900 + "]" * 900,
]


@pytest.fixture(scope="module")
def document():
    GENERATOR_STATS.reset()
    routes = [path("api/v1/", include("policies.api.urls"))]
    made = SchemaGenerator(patterns=routes).get_schema(request=None, public=True)
    assert not GENERATOR_STATS
    return made


@pytest.fixture
def operations(document):
    return [
        (method, route, operation)
        for route, methods in document["paths"].items()
        for method, operation in methods.items()
    ]


@pytest.fixture
def names(cast):
    teams.create_team(actor=Actor(cast.owner), organization=cast.acme, name="web")
    invited = members.invite(actor=Actor(cast.owner), tenant=cast.acme, role="member")
    return NAMES | {"id": invited.invitation.pk}


@pytest.fixture
def almighty(cast):
    User.objects.filter(pk=cast.executive.pk).update(is_superuser=True)
    return api(cast.executive)


def call(client, method, url, body=""):
    """One request whose changes are undone."""
    with transaction.atomic():
        reply = client.generic(method, url, body, content_type="application/json")
        transaction.set_rollback(True)
    assert reply.status_code < 500
    if reply.status_code >= 400:
        assert reply.json().keys() >= {"code", "detail"}
    return reply.status_code


def test_the_document_is_valid_and_describes_every_route(document, operations):
    validate_schema(document)
    for _, _, operation in operations:
        assert operation["description"]
        for status, response in operation["responses"].items():
            assert status == "204" or response["content"]


def test_every_route_needs_a_token(cast, names, operations):
    browser = APIClient()
    browser.force_login(cast.executive)
    assert {call(browser, method, route.format(**names)) for method, route, _ in operations} == {
        401
    }


def test_outsiders_and_agents_govern_nothing(cast, names, operations):
    outsider, agent = api(cast.outsider), api(cast.executive, "cli")
    readable = {"/api/v1/orgs/{org}", "/api/v1/enterprises/{enterprise}"}
    for method, route, _ in operations:
        if re.search("{(org|enterprise)}", route):
            url = route.format(**names)
            assert call(outsider, method, url) == 404, (method, route)
            expected = 200 if method == "get" and route in readable else 403
            assert call(agent, method, url) == expected, (method, route)


@pytest.mark.slow
def test_no_odd_name_in_a_path_finds_anything(almighty, names, operations):
    for method, route, _ in operations:
        for name in re.findall(r"{(\w+)}", route)[-1:]:
            for odd in ODD_TEXT if name != "id" else ["9" * 30]:
                url = route.format(**names | {name: odd})
                assert call(almighty, method, url, '{"role": "admin"}') in (400, 404), route


@pytest.mark.slow
def test_no_odd_query_fails(almighty, names, operations, settings):
    for method, route, operation in operations:
        for parameter in operation.get("parameters", ()):
            for odd in ODD_TEXT if parameter["in"] == "query" else ():
                call(almighty, method, f"{route.format(**names)}?{parameter['name']}={odd}")
    settings.DATA_UPLOAD_MAX_NUMBER_FIELDS = 10
    assert call(almighty, "get", "/api/v1/orgs?" + "a=1&" * 20) == 400


@pytest.mark.slow
def test_no_odd_body_fails(almighty, names, document, operations):
    for method, route, operation in operations:
        if "requestBody" not in operation:
            continue
        url = route.format(**names)
        reference = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"]
        shape = document["components"]["schemas"][reference.rpartition("/")[2]]
        good = "".join(f'"{name}": "{GOOD[name]}", ' for name in shape.get("required", ()))
        for odd in ODD_JSON:
            call(almighty, method, url, odd)
            for field in shape["properties"]:
                call(almighty, method, url, f'{{{good}"{field}": {odd}}}')
        assert call(almighty, method, url, b"\xff{") == 400
        assert call(almighty, method, url, " " * 2**20 + "{}") == 413


@pytest.mark.parametrize("url", ["/api/v1/orgs/", "/api/v1/nothing", "/api/v2/orgs"])
def test_an_unknown_route_answers_in_json(db, url):
    assert call(APIClient(enforce_csrf_checks=True), "post", url) == 404
