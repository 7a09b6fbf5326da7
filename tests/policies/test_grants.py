"""After any sequence of changes through the real actions, guardian agrees with `resolve()`."""

import random
from collections import Counter

import pytest
from guardian.core import ObjectPermissionChecker

from audit.stored_chain import verify_stored_chain
from policies import roles
from policies.actions import accounts, levels, members, policy, teams
from policies.actors import SYSTEM, Actor
from policies.effective_policy import EffectivePolicy
from policies.errors import Forbidden, Refusal
from policies.models import Organization, OrganizationGroupGrant, User
from policies.resolve import ApplicablePolicies, resolve
from policies.vocabulary import Kind, Right
from tests.cast import agent, set_policy

STEPS = 60


def changes(cast, pick):
    """One of each kind of change. Like a request, each starts from freshly read rows."""
    user = User.objects.get(pk=pick([cast.owner, cast.writer, cast.outsider, cast.executive]).pk)
    organization = pick(Organization.objects.all())
    tenant = pick([organization, organization, cast.corp])
    boss = Actor(pick(roles.users_with_right(tenant, Right.SET_POLICY)))
    role = pick(list(roles.ROLES[tenant.level]))
    mode = {"memory": pick([value for value, _ in tenant._meta.get_field("memory").choices])}
    own_mode = {"memory": pick(["enabled", "enabled", "read_only", "disabled"])}

    def invite():
        if invited := members.set_member(actor=boss, level=tenant, user=user, role=role):
            members.accept_invitation(actor=Actor(user), invitation=invited.invitation)

    return {
        "policy": lambda: policy.update_policy(actor=boss, level=tenant, changes=mode),
        "opt": lambda: policy.update_user_policy(actor=Actor(user), changes=own_mode),
        "add": lambda: members.set_member(actor=SYSTEM, level=tenant, user=user, role=role),
        "invite": invite,
        "remove": lambda: members.remove_member(actor=boss, level=tenant, user=user),
        "activate": lambda: accounts.set_active(actor=SYSTEM, user=user, active=pick([1, 1, 0])),
        "sign on": lambda: teams.sync_claimed_teams(user=user, claims=pick([[], ["eng"]])),
    }


def assert_guardian_agrees():
    users = list(User.objects.all())
    for organization in Organization.objects.select_related("enterprise"):
        seated = {u.pk for u in roles.members(organization) if u.role != "auditor"}
        if organization.enterprise:
            seated |= {u.pk for u in roles.members(organization.enterprise) if u.role == "owner"}
        granted = set(
            organization.group_grants.filter(permission__codename=Right.USE_MEMORY)
            .exclude(group__user=None)
            .values_list("group__user", flat=True)
        )
        situations = {
            user: ApplicablePolicies(user.policy, workplace=organization.chain) for user in users
        }
        assert granted == {
            user.pk
            for user, situation in situations.items()
            if user.is_active
            and user.pk in seated
            and resolve(situation, Kind.FACTS, "cli", write=False).allowed
        }


MORE_SEEDS = [pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 6)]


@pytest.mark.parametrize("seed", [0, *MORE_SEEDS])
def test_grants_follow_any_sequence_of_changes(cast, seed):
    pick, done = random.Random(seed).choice, Counter()
    teams.create_team(actor=SYSTEM, organization=cast.rival, name="eng", claim="eng")
    levels.create_organization(actor=_operator_owning(cast), slug="lab", enterprise=cast.corp)
    for _ in range(STEPS):
        name, change = pick(list(changes(cast, pick).items()))
        try:
            change()
            done[name] += 1
        except Refusal:
            pass
        assert_guardian_agrees()
    assert done.total() > STEPS / 2
    verify_stored_chain()


def _operator_owning(cast):
    members.set_member(actor=SYSTEM, level=cast.corp, user=cast.operator, role="owner")
    return Actor(cast.operator)


def test_no_act_of_a_user_creates_the_grant(cast):
    def has_grant():
        return ObjectPermissionChecker(cast.writer).has_perm(Right.USE_MEMORY.value, cast.acme)

    assert has_grant()
    set_policy(cast.writer, memory="disabled")
    assert not has_grant()
    set_policy(cast.owner, cast.acme, memory="disabled")
    set_policy(cast.writer, memory="enabled")
    assert not has_grant()
    set_policy(cast.owner, cast.acme, memory="enabled")
    assert has_grant()


def test_enabling_a_policy_clears_no_opt_out(cast):
    set_policy(cast.writer, memory="disabled")
    set_policy(cast.executive, cast.corp, memory="disabled")
    set_policy(cast.executive, cast.corp, memory="enabled")
    assert roles.seats_and_memory_grants(cast.writer)[1] == set()
    assert roles.seats_and_memory_grants(cast.reader)[1] == {cast.acme.pk}


@pytest.mark.parametrize("kind", Kind.values)
def test_an_agent_needs_the_grant_as_well_as_the_verdict(cast, kind):
    actor = agent(cast.writer)
    before = EffectivePolicy.of(actor, cast.shop).verdict(kind)
    OrganizationGroupGrant.objects.all().delete()
    assert before.allowed
    with pytest.raises(Forbidden, match="not a memory user"):
        EffectivePolicy.of(actor, cast.shop).require(kind)
