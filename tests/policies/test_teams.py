import pytest

from audit.models import Event
from policies import roles
from policies.actions import levels, members, teams
from policies.actors import SYSTEM, Actor
from policies.errors import Conflict, Forbidden, Invalid, NotFound
from policies.vocabulary import Right
from tests.cast import person


@pytest.fixture
def team(cast):
    team = teams.create_team(actor=Actor(cast.owner), organization=cast.acme, name="web")
    teams.set_team_role(actor=Actor(cast.admin), team=team, repository=cast.shop, role="write")
    return team


@pytest.fixture
def claimed(cast, team):
    teams.update_team(actor=Actor(cast.operator), team=team, claim="eng")
    return team


def writes(user, repository):
    by_rights = Right.WRITE_FACTS in roles.rights(user, repository)
    assert by_rights == (repository in roles.repositories_with(user, Right.WRITE_FACTS))
    return by_rights


@pytest.mark.parametrize("ending", ["removed", "left", "no role", "deleted"])
def test_a_team_lends_its_role_until(cast, team, ending):
    owner = Actor(cast.owner)
    teams.add_team_member(actor=owner, team=team, user=cast.member)
    assert writes(cast.member, cast.shop)
    if ending == "removed":
        teams.remove_team_member(actor=owner, team=team, user=cast.member)
    elif ending == "left":
        members.remove_member(actor=Actor(cast.member), level=cast.acme, user=cast.member)
    elif ending == "no role":
        teams.set_team_role(actor=owner, team=team, repository=cast.shop, role=None)
    else:
        teams.delete_team(actor=owner, team=team)
    assert not writes(cast.member, cast.shop)


@pytest.mark.parametrize("name", ["outsider", "auditor", "executive"])
def test_team_members_need_a_seat(cast, team, name):
    with pytest.raises(Invalid, match="not a member"):
        teams.add_team_member(actor=Actor(cast.owner), team=team, user=getattr(cast, name))


def test_only_owners_manage_teams(cast, team):
    with pytest.raises(Forbidden):
        teams.add_team_member(actor=Actor(cast.admin), team=team, user=cast.member)
    with pytest.raises(NotFound):
        teams.delete_team(actor=Actor(cast.outsider), team=team)


def test_a_team_has_no_role_in_another_organization(cast, team):
    outsider = Actor(cast.outsider)
    lab = levels.create_repository(actor=outsider, organization=cast.rival, name="lab")
    with pytest.raises(Invalid):
        teams.set_team_role(actor=outsider, team=team, repository=lab, role="read")


@pytest.mark.parametrize("name", ["web", "WEB"])
def test_names_are_unique_in_any_case(cast, team, name):
    with pytest.raises(Conflict):
        teams.create_team(actor=Actor(cast.owner), organization=cast.acme, name=name)
    assert cast.acme.teams.count() == 1


def test_only_an_operator_sets_a_claim_and_an_owner_may_clear_it(cast, claimed):
    owner = Actor(cast.owner)
    with pytest.raises(Forbidden):
        teams.create_team(actor=owner, organization=cast.acme, name="all", claim="staff")
    with pytest.raises(Forbidden):
        teams.update_team(actor=owner, team=claimed, claim="staff")
    teams.update_team(actor=owner, team=claimed, name="site", claim="eng")
    teams.update_team(actor=owner, team=claimed, claim="")
    assert list(cast.acme.teams.values_list("name", "claim")) == [("site", "")]


def test_claims_seat_a_newcomer_and_fill_and_empty_the_team(cast, claimed):
    newcomer = person("newcomer")
    teams.sync_claimed_teams(user=newcomer, claims=["eng", "", "other"])
    assert writes(newcomer, cast.shop)
    events = Event.objects.count()
    teams.sync_claimed_teams(user=newcomer, claims=["eng"])
    assert Event.objects.count() == events
    teams.sync_claimed_teams(user=newcomer, claims=[])
    assert not writes(newcomer, cast.shop)
    assert roles.role_of(newcomer, cast.acme) == "member"


@pytest.mark.parametrize(("name", "joins"), [("owner", True), ("auditor", False)])
def test_claims_change_no_role(cast, claimed, name, joins):
    user = getattr(cast, name)
    teams.sync_claimed_teams(user=user, claims=["eng"])
    assert roles.role_of(user, cast.acme) == name
    assert (user in claimed.group.user_set.all()) == joins


def test_claims_leave_other_teams_alone(cast, team):
    teams.add_team_member(actor=SYSTEM, team=team, user=cast.member)
    teams.sync_claimed_teams(user=cast.member, claims=[])
    teams.sync_claimed_teams(user=cast.outsider, claims=[""])
    assert list(team.group.user_set.all()) == [cast.member]


def test_nobody_is_added_to_a_claimed_team_by_hand(cast, claimed):
    with pytest.raises(Conflict, match="identity provider"):
        teams.add_team_member(actor=Actor(cast.owner), team=claimed, user=cast.member)
