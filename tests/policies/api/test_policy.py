import pytest

from policies.policy_fields import FIELDS
from policies.vocabulary import Kind
from tests.cast import api, join, set_policy

ROUTES = {
    "enterprise": "/api/v1/enterprises/corp/policy",
    "organization": "/api/v1/orgs/acme/policy",
    "repository": "/api/v1/repos/acme/shop/policy",
    "user": "/api/v1/user/policy",
}
ACCESS = "/api/v1/repos/acme/shop/access"


@pytest.mark.parametrize("level", ROUTES)
def test_what_is_read_can_be_written_back(cast, level):
    client = api(cast.executive)
    read = client.get(ROUTES[level]).json()
    assert read["effective"].keys() >= set(FIELDS[level])
    assert client.patch(ROUTES[level], {name: read[name] for name in FIELDS[level]}).json() == read


def test_effective_values_name_their_sources(cast):
    set_policy(cast.executive, cast.corp, retention_days=7, excluded_paths=["*.pem"])
    set_policy(cast.owner, cast.acme, surfaces=["cli"], review="all")
    reply = api(cast.admin).patch(ROUTES["repository"], {"excluded_paths": ["/a"], "review": "off"})
    found = {
        name: (each["value"], [source["level"] for source in each["sources"]])
        for name, each in reply.json()["effective"].items()
    }
    assert reply.json()["review"] == "off"
    assert found == {
        "memory": ("enabled", ["organization"]),
        "retention_days": (7, ["enterprise"]),
        "excluded_paths": (["*.pem", "/a"], ["enterprise", "repository"]),
        "review": ("all", ["organization"]),
        "index": (False, ["repository"]),
        "kinds": (Kind.values, []),
        "surfaces": (["cli"], ["organization"]),
    }


def test_a_lock_shows_and_refuses(cast):
    set_policy(cast.owner, cast.acme, memory="disabled")
    set_policy(cast.executive, cast.corp, memory="enabled")
    client = api(cast.owner)
    memory = client.get(ROUTES["organization"]).json()["effective"]["memory"]
    assert (memory["value"], memory["locked"]) == ("enabled", True)
    assert not client.get(ROUTES["repository"]).json()["effective"]["memory"]["locked"]
    reply = client.patch(ROUTES["organization"], {"memory": "disabled"})
    assert (reply.status_code, reply.json()["level"]) == (403, "enterprise")
    assert reply.json()["fix_url"].endswith("/enterprises/corp/policy")


@pytest.mark.parametrize(
    "change",
    [
        {"memroy": "disabled"},
        {"memory": "read_only"},
        {"memory": False},
        {"memory": None},
        {"retention_days": "7"},
        {"retention_days": True},
        {"retention_days": 7.5},
        {"retention_days": 0},
        {"retention_days": 366},
        {"retention_days": None},
        {"kinds": "facts"},
        {"kinds": ["fact"]},
        {"surfaces": ["admin"]},
        {"excluded_paths": "*.pem"},
        {"excluded_paths": [1]},
        {"excluded_paths": ["!keep"]},
        {"review": None},
    ],
)
def test_a_bad_change_names_its_field_and_saves_nothing(cast, change):
    client = api(cast.owner)
    before = client.get(ROUTES["organization"]).json()
    reply = client.patch(ROUTES["organization"], {"base_role": "read", **change})
    assert (reply.status_code, reply.json()["field"]) == (400, *change)
    assert client.get(ROUTES["organization"]).json() == before


def test_an_agent_reads_its_verdicts_and_changes_nothing(cast):
    client = api(cast.reader, "code_review")
    reply = client.get(ROUTES["user"], {"repo": "acme/shop", "surface": "cli"}).json()
    assert reply["verdicts"]["facts"]["allowed"]
    assert reply["verdicts"]["preferences"]["level"] == "surface"
    assert reply["store_verdicts"]["facts"]["code"] == "forbidden"
    assert client.patch(ROUTES["user"], {"memory": "disabled"}).status_code == 403
    assert api(cast.owner, "cli").get(ROUTES["organization"]).status_code == 403


def test_opting_in_cannot_enable_what_the_admin_has_not(cast):
    set_policy(cast.owner, cast.acme, memory="disabled")
    reply = api(cast.writer).patch(ROUTES["user"], {"memory": "enabled"}).json()
    assert reply["memory"] == "enabled"
    assert reply["effective"]["memory"]["value"] == "disabled"
    assert reply["effective"]["memory"]["locked"]
    for verdict in reply["verdicts"].values():
        assert (verdict["allowed"], verdict["level"]) == (False, "organization")


def test_choosing_a_billing_entity(cast):
    join(cast.rival, cast.writer)
    client = api(cast.writer)
    verdict = client.get(ROUTES["user"]).json()["verdicts"]["preferences"]
    assert verdict["code"] == "billing_entity_required"
    assert "acme, rival" in verdict["detail"]
    assert client.patch(ROUTES["user"], {"billing_entity": "corp"}).status_code == 400
    reply = client.patch(ROUTES["user"], {"billing_entity": "Rival"}).json()
    assert (reply["billing_entity"], reply["verdicts"]["preferences"]["allowed"]) == ("rival", True)


def test_the_checker_weighs_role_policy_and_surface(cast):
    set_policy(cast.owner, cast.acme, surfaces=["cli"])
    client = api(cast.auditor)

    def facts(user, surface="cli"):
        reply = client.get(ACCESS, {"user": user, "surface": surface}).json()
        return [reply[name]["facts"]["code"] for name in ("verdicts", "store_verdicts")]

    assert facts("writer") == ["enabled", "enabled"]
    assert facts("reader") == ["enabled", "forbidden"]
    assert facts("member") == facts("outsider") == ["forbidden", "forbidden"]
    assert facts("writer", "cloud_agent") == ["memory_disabled", "memory_disabled"]
    assert api(cast.writer).get(ACCESS, {"user": "reader"}).status_code == 403


@pytest.mark.parametrize("memory", ["enabled", "disabled"])
def test_the_checker_does_not_name_a_users_other_organizations(cast, memory):
    join(cast.rival, cast.writer)
    set_policy(cast.outsider, cast.rival, memory=memory)
    reply = api(cast.owner).get(ACCESS, {"user": "writer"})
    assert not reply.json()["verdicts"]["preferences"]["allowed"]
    assert "rival" not in reply.text
