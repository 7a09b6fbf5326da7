"""A member without a role cannot tell whether a repository exists."""

import json

import pytest

from memoryportal.mcp import registry
from policies.errors import NotFound
from tests.cast import agent, api
from tests.policies.views.clients import signed_in
from tests.routes.test_roles import served
from tests.routes.world import request_for, world  # noqa: F401
from tests.shop import MONEY_FACT


def test_pages_answer_as_if_it_were_missing(cast):
    client = signed_in(cast.member)
    for page in ("", "/facts", "/policy", "/settings", "/facts/export"):
        answers = [client.get(f"/repos/acme/{name}{page}") for name in ("shop", "nothing")]
        assert [answer.status_code for answer in answers] == [404, 404]
    assert signed_in(cast.reader).get("/repos/acme/shop/settings").status_code == 403


@pytest.mark.parametrize("surface", ["cli", "admin"])
def test_rest_answers_as_if_it_were_missing(world, surface):  # noqa: F811
    client = api(world.cast.member, surface)
    calls = [
        (method, *request_for(world, method, route, world.cast.member))
        for route, methods in served().items()
        for method in methods
        if route.startswith(("api/v1/R", "api/v1/recall"))
    ]
    calls += [
        ("DELETE", "/api/v1/repos/acme/shop/members/member", None),
        ("GET", "/api/v1/sessions?repo=acme/shop", None),
        ("GET", "/api/v1/user/policy?repo=acme/shop", None),
        ("POST", "/api/v1/sessions", {"id": "mine", "repo": "acme/shop"}),
        ("POST", "/api/v1/user/tokens", {"surface": "cli", "repositories": ["acme/shop"]}),
    ]
    for method, path, body in calls:
        hidden, missing = (
            client.generic(
                method,
                path.replace("acme/shop", name),
                json.dumps(body, default=str).replace("acme/shop", name),
            )
            for name in ("acme/shop", "acme/nothing")
        )
        assert (hidden.status_code, hidden.text) == (missing.status_code, missing.text), path


def test_tools_answer_as_if_it_were_missing(cast):
    member = agent(cast.member)
    given = MONEY_FACT | {"scope": "repository", "query": "cents", "head": "main", "id": "work"}
    given["title"] = "Work"
    for one in registry.REGISTERED.values():
        if "repo" in one.tool.properties:
            arguments = {name: given[name] for name in given.keys() & one.tool.properties.keys()}
            refusals = set()
            for name in ("acme/shop", "acme/nothing"):
                with pytest.raises(NotFound) as refusal:
                    one.run(member, arguments | {"repo": name})
                refusals.add(refusal.value.detail)
            assert len(refusals) == 1, one.tool.name
