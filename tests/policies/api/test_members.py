import pytest

from policies import roles
from tests.cast import api

ACME = "/api/v1/orgs/acme"
SHOP = "/api/v1/repos/acme/shop"


@pytest.mark.parametrize(("answer", "role"), [("accept", "member"), ("decline", None)])
def test_an_owner_invites_and_the_person_answers(cast, answer, role):
    reply = api(cast.owner).put(f"{ACME}/members/outsider", {"role": "member"})
    assert reply.status_code == 202
    assert "/invitations/" in reply.json()["url"]
    assert roles.role_of(cast.outsider, cast.acme) is None
    invitee = api(cast.outsider)
    (invitation,) = invitee.get("/api/v1/user/invitations").json()["results"]
    assert invitation == reply.json()["invitation"]
    route = f"/api/v1/user/invitations/{invitation['id']}/{answer}"
    assert api(cast.member).post(route).status_code == 404
    assert api(cast.outsider, "cli").post(route).status_code == 403
    assert invitee.post(route).status_code == 204
    assert roles.role_of(cast.outsider, cast.acme) == role
    assert invitee.post(route).status_code == 404


def test_an_open_link_is_not_accepted_by_its_id_and_can_be_withdrawn(cast):
    owner, outsider = api(cast.owner), api(cast.outsider)
    id = owner.post(f"{ACME}/invitations", {"role": "owner"}).json()["invitation"]["id"]
    assert outsider.post(f"/api/v1/user/invitations/{id}/accept").status_code == 404
    assert outsider.delete(f"/api/v1/orgs/rival/invitations/{id}").status_code == 404
    assert [row["id"] for row in owner.get(f"{ACME}/invitations").json()["results"]] == [id]
    assert owner.delete(f"{ACME}/invitations/{id}").status_code == 204
    assert owner.get(f"{ACME}/invitations").json()["results"] == []


def test_an_operator_adds_directly(cast):
    reply = api(cast.operator).put(f"{ACME}/members/Outsider", {"role": "auditor"})
    assert (reply.status_code, reply.json()) == (200, {"user": "outsider", "role": "auditor"})


def test_repository_roles(cast):
    admin = api(cast.admin)
    assert admin.put(f"{SHOP}/members/member", {"role": "write"}).status_code == 200
    assert admin.put(f"{SHOP}/members/member", {"role": "owner"}).status_code == 400
    assert admin.put(f"{SHOP}/members/outsider", {"role": "read"}).json()["code"] == "not_a_member"
    assert admin.delete(f"{SHOP}/members/reader").status_code == 204
    listed = {row["user"]: row["role"] for row in admin.get(f"{SHOP}/members").json()["results"]}
    assert listed == {"admin": "admin", "writer": "write", "member": "write"}


def test_a_member_removes_only_themselves(cast):
    member = api(cast.member)
    assert member.delete(f"{ACME}/members/reader").status_code == 403
    assert api(cast.member, "cli").delete(f"{ACME}/members/member").status_code == 403
    assert member.delete(f"{ACME}/members/member").status_code == 204
    assert api(cast.owner).delete(f"{ACME}/members/owner").json()["code"] == "last_owner"


def test_pages_cover_a_list_once(cast):
    client, url, seen = api(cast.auditor), f"{ACME}/members?per_page=4", []
    while url:
        page = client.get(url).json()
        seen, url = seen + [row["user"] for row in page["results"]], page["next"]
    assert sorted(seen) == ["admin", "auditor", "member", "owner", "reader", "writer"]


def test_a_team_from_start_to_end(cast):
    owner, admin = api(cast.owner), api(cast.admin)
    assert owner.post(f"{ACME}/teams", {"name": "web"}).status_code == 201
    assert owner.patch(f"{ACME}/teams/WEB", {"name": "site"}).json()["name"] == "site"
    assert owner.patch(f"{ACME}/teams/site", {"claim": "staff"}).status_code == 403
    assert owner.put(f"{ACME}/teams/site/members/member").status_code == 200
    assert admin.put(f"{SHOP}/teams/site", {"role": "admin"}).status_code == 200
    assert owner.get(f"{ACME}/teams").json()["results"] == [{"name": "site", "claim": ""}]
    assert owner.get(f"{ACME}/teams/site/members").json()["results"] == [{"user": "member"}]
    by_team = api(cast.member).get(f"{SHOP}/teams")
    assert by_team.json()["results"] == [{"team": "site", "role": "admin"}]
    assert admin.delete(f"{SHOP}/teams/site").status_code == 204
    assert owner.delete(f"{ACME}/teams/site/members/member").status_code == 204
    assert owner.delete(f"{ACME}/teams/site").status_code == 204
    assert owner.get(f"{ACME}/teams/site").status_code == 404
