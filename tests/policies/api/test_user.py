from rest_framework.test import APIClient

from tests.cast import api

TOKENS = "/api/v1/user/tokens"


def test_who_am_i(cast):
    reply = api(cast.writer, "cloud_agent", repositories=[cast.shop]).get("/api/v1/user").json()
    token = reply.pop("token")
    assert (token["surface"], token["repositories"]) == ("cloud_agent", ["acme/shop"])
    assert reply == {
        "username": "writer",
        "is_operator": False,
        "is_bot": False,
        "seats": ["acme"],
        "billing_entity": "acme",
    }


def test_a_token_is_shown_once_and_works_until_revoked(cast):
    client = api(cast.writer)
    issued = client.post(TOKENS, {"surface": "cli", "repositories": ["acme/shop"]}).json()
    bearer = APIClient(headers={"Authorization": f"Bearer {issued['token']}"})
    assert bearer.get("/api/v1/user").json()["token"]["id"] == issued["id"]
    listed = client.get(TOKENS)
    assert issued["prefix"] in listed.text
    assert issued["token"] not in listed.text
    assert "digest" not in listed.text
    assert api(cast.owner).delete(f"{TOKENS}/{issued['id']}").status_code == 404
    assert client.delete(f"{TOKENS}/{issued['id']}").status_code == 204
    assert bearer.get("/api/v1/user").status_code == 401


def test_an_empty_limit_never_means_every_repository(cast):
    reply = api(cast.writer).post(TOKENS, {"surface": "cli", "repositories": []})
    assert (reply.status_code, reply.json()["field"]) == (400, "repositories")


def test_an_agent_token_can_only_end_itself(cast):
    other = api(cast.writer).get("/api/v1/user").json()["token"]["id"]
    client = api(cast.writer, "cli")
    assert client.get(TOKENS).status_code == 403
    assert client.post(TOKENS, {"surface": "admin"}).status_code == 403
    assert client.delete(f"{TOKENS}/{other}").status_code == 403
    assert client.delete(f"{TOKENS}/current").status_code == 204
    assert client.get("/api/v1/user").status_code == 401
