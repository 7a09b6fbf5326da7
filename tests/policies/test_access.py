import pytest

from policies import access, roles
from policies.actions import accounts, levels, tokens
from policies.actors import SYSTEM, Actor
from policies.errors import Conflict, Forbidden, NotFound
from policies.models import Repository
from policies.vocabulary import Right
from tests.cast import agent, join, set_policy

PEOPLE = ["executive", "owner", "auditor", "admin", "writer", "reader", "member"]
ON_THE_REPOSITORY = {
    Right.READ_FACTS: {"executive", "owner", "admin", "writer", "reader"},
    Right.WRITE_FACTS: {"executive", "owner", "admin", "writer"},
    Right.CURATE_FACTS: {"executive", "owner", "admin"},
    Right.READ_POLICY: {"executive", "owner", "admin", "auditor"},
    Right.SET_POLICY: {"executive", "owner", "admin"},
    Right.MANAGE_MEMBERS: {"executive", "owner", "admin"},
}
ON_THE_ORGANIZATION = {
    Right.SET_POLICY: {"executive", "owner"},
    Right.GOVERN_PREFERENCES: {"executive", "owner"},
    Right.READ_AUDIT: {"executive", "owner", "auditor"},
}


def outcome(actor, level, right):
    try:
        access.require(actor, level, right)
    except (Forbidden, NotFound) as refusal:
        return refusal.status
    return 200


def test_each_role_has_its_rights_and_no_others(cast):
    for level, table in ((cast.shop, ON_THE_REPOSITORY), (cast.acme, ON_THE_ORGANIZATION)):
        for right, holders in table.items():
            found = {name: outcome(Actor(getattr(cast, name)), level, right) for name in PEOPLE}
            expected = {name: 200 if name in holders else 403 for name in PEOPLE}
            assert found == expected | ({"member": 404} if level == cast.shop else {}), right
            assert outcome(Actor(cast.outsider), level, right) == 404
            assert outcome(Actor(cast.operator), level, right) == 404


@pytest.mark.parametrize("base_role", ["none", "read", "admin"])
def test_lists_agree_with_single_checks(cast, base_role):
    set_policy(cast.owner, cast.acme, base_role=base_role)
    shop = Repository.objects.get()
    for name in [*PEOPLE, "outsider", "operator"]:
        user = getattr(cast, name)
        for actor in (Actor(user), agent(user)):
            listed = {right for right in ON_THE_REPOSITORY if access.repositories(actor, right)}
            assert listed == access.rights(actor, shop) & ON_THE_REPOSITORY.keys(), name
    assert (Right.READ_FACTS in roles.rights(cast.member, shop)) == (base_role != "none")
    assert Right.READ_FACTS not in roles.rights(cast.auditor, shop)


def test_an_owners_agent_cannot_govern(cast):
    held = access.rights(agent(cast.owner), cast.shop)
    assert held & ON_THE_REPOSITORY.keys() == {Right.READ_FACTS, Right.WRITE_FACTS}
    assert access.rights(agent(cast.owner, "admin"), cast.shop) >= ON_THE_REPOSITORY.keys()


def test_a_limited_token_does_not_reach_a_recreated_name(cast):
    owner = Actor(cast.owner)
    token, _ = tokens.create_token(
        actor=owner, user=cast.owner, surface="cli", repositories=[cast.shop]
    )
    limited = Actor(cast.owner, token)
    assert access.get_repository(limited, "ACME/Shop", Right.READ_FACTS) == cast.shop
    levels.delete_level(actor=owner, level=cast.shop)
    shop = levels.create_repository(actor=owner, organization=cast.acme, name="shop")
    assert outcome(limited, shop, Right.READ_FACTS) == 404
    assert not access.repositories(limited)


def test_a_deactivated_user_has_no_rights(cast):
    accounts.set_active(actor=SYSTEM, user=cast.admin, active=False)
    assert outcome(Actor(cast.admin), cast.shop, Right.READ_FACTS) == 404


@pytest.mark.parametrize("name", ["shop\x00x", "\ud800", "sho_", "%", "s" * 60_000], ids=range(5))
def test_only_the_name_itself_finds_a_repository(cast, name):
    with pytest.raises(NotFound):
        access.get_repository(Actor(cast.owner), f"acme/{name}", Right.SEE)


def test_remotes_find_one_readable_repository_or_say_why_not(cast):
    remotes, reader = ["git@git.example:acme/shop.git"], Actor(cast.reader)
    levels.set_remotes(actor=Actor(cast.admin), repository=cast.shop, remotes=remotes)
    copy = levels.create_repository(
        actor=Actor(cast.owner), organization=cast.acme, name="copy", remotes=remotes
    )
    fork = ["https://git.example/me/shop", "https://git.example/acme/shop"]
    assert access.repository_for_remotes(reader, fork) == cast.shop
    with pytest.raises(NotFound, match="any of these remotes"):
        access.repository_for_remotes(reader, fork[:1])
    join(copy, cast.reader, "read")
    with pytest.raises(Conflict, match="acme/copy, acme/shop"):
        access.repository_for_remotes(reader, fork)
