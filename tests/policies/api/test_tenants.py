import pytest

from policies.models import Organization
from tests.cast import api


def test_an_operator_creates_an_enterprise_and_an_organization_in_it(cast):
    client = api(cast.operator)
    assert client.post("/api/v1/enterprises", {"slug": "big", "name": "Big"}).status_code == 201
    reply = client.post("/api/v1/orgs", {"slug": "lab", "enterprise": "big"})
    assert reply.status_code == 201
    assert reply.json().items() >= {"slug": "lab", "name": "lab", "enterprise": "big"}.items()
    assert client.get("/api/v1/orgs/lab/policy").json()["memory"] == "disabled"
    assert client.get("/api/v1/orgs/lab/members").json() == {
        "results": [{"user": "operator", "role": "owner"}],
        "next": None,
    }


@pytest.mark.parametrize("route", ["/api/v1/orgs", "/api/v1/enterprises"])
def test_nobody_else_creates_one(cast, route):
    assert api(cast.executive).post(route, {"slug": "lab"}).status_code == 403
    assert api(cast.operator, "cli").post(route, {"slug": "lab"}).status_code == 403


@pytest.mark.parametrize(("slug", "status"), [("ACME", 409), ("a/b", 400), ("..", 400), (7, 400)])
def test_a_bad_slug_creates_nothing(cast, slug, status):
    assert api(cast.operator).post("/api/v1/orgs", {"slug": slug}).status_code == status
    assert Organization.objects.count() == 2


def test_lists_hold_only_ones_own(cast):
    def slugs(user, route):
        return [row["slug"] for row in api(user).get(f"/api/v1/{route}").json()["results"]]

    assert slugs(cast.executive, "enterprises") == ["corp"]
    assert slugs(cast.executive, "orgs") == slugs(cast.member, "orgs") == ["acme"]
    assert slugs(cast.outsider, "enterprises") == slugs(cast.operator, "orgs") == []


def test_a_hidden_organization_answers_like_a_missing_one(cast):
    client = api(cast.outsider)
    hidden, missing = client.get("/api/v1/orgs/acme"), client.get("/api/v1/orgs/none")
    assert (hidden.status_code, hidden.json()) == (404, missing.json())


def test_renaming_and_deleting(cast):
    client = api(cast.executive)
    assert client.patch("/api/v1/orgs/acme", {"slug": "apex"}).json()["slug"] == "apex"
    assert client.get("/api/v1/orgs/acme").status_code == 404
    assert client.delete("/api/v1/enterprises/corp").status_code == 409
    assert client.delete("/api/v1/orgs/apex").status_code == 204
    assert client.delete("/api/v1/enterprises/corp").status_code == 204
