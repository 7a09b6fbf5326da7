import pytest

from policies import roles
from policies.actions import members, teams
from policies.actors import Actor
from policies.models import Invitation, Team
from tests.cast import join
from tests.policies.views.clients import signed_in, words

MEMBERS = "/orgs/acme/members"


def give(client, url, user, role):
    return client.post(url, {"do": "member", "user": user, "role": role})


def test_an_owner_invites_and_an_operator_adds(cast):
    give(signed_in(cast.owner), MEMBERS, " Outsider ", "member")
    assert Invitation.objects.get().user == cast.outsider
    assert roles.role_of(cast.outsider, cast.acme) is None
    give(signed_in(cast.operator), MEMBERS, "outsider", "member")
    assert roles.role_of(cast.outsider, cast.acme) == "member"


@pytest.mark.parametrize(
    ("url", "user", "role", "complaint"),
    [
        (MEMBERS, "nobody", "member", "no account of that name"),
        (MEMBERS, "owner", "member", "last owner"),
        ("/repos/acme/shop/members", "outsider", "read", "not a member of acme"),
    ],
)
def test_a_refusal_shows_on_the_form_with_what_was_typed(cast, url, user, role, complaint):
    response = give(signed_in(cast.owner), url, user, role)
    assert complaint in words(response)
    assert response.context["form"]["user"].value() == user


def test_filtering_and_paging(cast):
    def names(query):
        table = signed_in(cast.owner).get(f"{MEMBERS}?{query}").context["table"]
        return [row.record.username for row in table.paginated_rows]

    assert names("role=auditor") == ["auditor"]
    assert names("q=ER&sort=-username&page=99") == ["writer", "reader", "owner", "member"]
    assert names("role=admin") == []
    assert len(names("sort=password&page=x")) == 6


def test_removing_several_is_all_or_nothing(cast):
    client, url = signed_in(cast.owner), f"{MEMBERS}/remove"
    refused = client.post(url, {"pk": [cast.owner.pk, cast.reader.pk], "confirm": "yes"})
    assert "last owner" in words(refused)
    assert roles.role_of(cast.reader, cast.acme) == "member"
    client.post(url, {"pk": [cast.writer.pk, cast.reader.pk], "confirm": "yes"})
    assert roles.members(cast.acme).count() == 4


@pytest.mark.parametrize("selection", [[], [""], ["all"], ["9" * 30]])
def test_no_selection_never_means_everyone(cast, selection):
    response = signed_in(cast.owner).post(f"{MEMBERS}/remove", {"pk": selection, "confirm": "yes"})
    assert response.status_code == 400
    assert roles.members(cast.acme).count() == 6


def test_stepping_down_leads_home(cast):
    join(cast.acme, cast.admin, "owner")
    assert give(signed_in(cast.owner), MEMBERS, "owner", "member").url == "/"


def test_an_invitation_link_is_shown_once_and_can_be_withdrawn(cast):
    client, url = signed_in(cast.owner), f"{MEMBERS}/invitations"
    created = client.post(url, {"do": "link", "role": "auditor"})
    link = created.context["invited"].url
    assert link in words(created)
    assert link not in words(client.get(url))
    invitation = members.invitation_for_key(link.rpartition("/")[2])
    withdraw = {"do": "withdraw", "pk": invitation.pk}
    elsewhere = signed_in(cast.outsider).post("/orgs/rival/members/invitations", withdraw)
    assert elsewhere.status_code == 404
    client.post(url, withdraw)
    assert not Invitation.objects.exists()


def test_the_base_role_needs_more_than_an_operator(cast):
    change = {"do": "base_role", "base_role": "read"}
    signed_in(cast.operator).post(MEMBERS, change)
    assert not roles.repositories_with(cast.member, "read_facts")
    signed_in(cast.owner).post(MEMBERS, change)
    assert cast.shop in roles.repositories_with(cast.member, "read_facts")


def test_a_repository_admin_gives_roles_to_own_teams_only(cast):
    own = teams.create_team(actor=Actor(cast.owner), organization=cast.acme, name="web")
    foreign = teams.create_team(actor=Actor(cast.outsider), organization=cast.rival, name="spies")
    client, url = signed_in(cast.admin), "/repos/acme/shop/members"
    refused = client.post(url, {"do": "team", "team": foreign.pk, "role": "read"})
    assert "spies" not in words(refused)
    assert roles.role_of(foreign.group, cast.shop) is None
    client.post(url, {"do": "team", "team": own.pk, "role": "write"})
    assert roles.role_of(own.group, cast.shop) == "write"
    client.post(url, {"do": "remove_team", "team": own.pk})
    assert roles.role_of(own.group, cast.shop) is None


def test_a_team_from_creation_to_deletion(cast):
    client = signed_in(cast.owner)
    url = client.post("/orgs/acme/teams", {"do": "create", "name": "web"}).url
    client.post(url, {"do": "add", "user": "member"})
    client.post(f"{url}/repositories", {"do": "role", "repository": cast.shop.pk, "role": "write"})
    assert "write_facts" in roles.rights(cast.member, cast.shop)
    client.post(f"{url}/repositories", {"do": "remove", "pk": cast.shop.pk})
    assert "write_facts" not in roles.rights(cast.member, cast.shop)
    client.post(url, {"do": "remove", "pk": cast.member.pk})
    assert "Nobody is in this team" in words(client.get(url))
    refused = client.post(f"{url}/settings", {"do": "update", "name": "no good"})
    assert refused.context["team"].name == "web"
    client.post(f"{url}/settings", {"do": "update", "name": "site"})
    assert client.get(url).status_code == 404
    client.post("/orgs/acme/teams/site/delete", {"confirm": "yes"})
    assert not Team.objects.exists()
