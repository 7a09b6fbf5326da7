from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from policies import roles
from policies.actions import accounts, levels, members
from policies.actors import SYSTEM, Actor
from policies.errors import Conflict, Forbidden, NotFound
from tests.cast import join, person, set_policy


def accept(user, invited):
    invitation = members.invitation_for_key(invited.url.rpartition("/")[2])
    members.accept_invitation(actor=Actor(user), invitation=invitation)


def test_a_link_admits_one_person(cast):
    invited = members.invite(actor=Actor(cast.owner), tenant=cast.acme, role="member")
    with pytest.raises(Conflict, match="already"):
        accept(cast.owner, invited)
    accept(cast.outsider, invited)
    assert cast.acme in roles.organizations_of(cast.outsider)
    with pytest.raises(NotFound):
        accept(cast.operator, invited)


def test_a_named_invitation_is_for_that_person_and_a_week(cast):
    invited = members.set_member(
        actor=Actor(cast.owner), level=cast.acme, user=cast.outsider, role="member"
    )
    with pytest.raises(NotFound):
        accept(cast.operator, invited)
    with time_machine.travel(timezone.now() + timedelta(days=7)), pytest.raises(NotFound):
        accept(cast.outsider, invited)
    accept(cast.outsider, invited)
    assert roles.role_of(cast.outsider, cast.acme) == "member"


@pytest.mark.parametrize("ending", ["removed", "deactivated"])
def test_a_link_ends_with_its_makers_right(cast, ending):
    invited = members.invite(actor=Actor(cast.executive), tenant=cast.acme, role="owner")
    if ending == "removed":
        join(cast.corp, cast.owner, "owner")
        members.remove_member(actor=Actor(cast.owner), level=cast.corp, user=cast.executive)
    else:
        accounts.set_active(actor=SYSTEM, user=cast.executive, active=False)
    with pytest.raises(NotFound):
        accept(cast.outsider, invited)
    with pytest.raises(NotFound):
        members.accept_invitation(actor=Actor(cast.outsider), invitation=invited.invitation)


@pytest.mark.parametrize(
    ("name", "role", "is_asked"),
    [("member", "owner", False), ("member", "auditor", False), ("auditor", "member", True)],
)
def test_only_a_new_seat_needs_consent(cast, name, role, is_asked):
    user = getattr(cast, name)
    members.set_member(actor=Actor(cast.owner), level=cast.acme, user=user, role=role)
    assert roles.role_of(user, cast.acme) == (name if is_asked else role)


def test_an_operator_gives_a_bot_its_first_organization_without_an_invitation(cast):
    bot = accounts.create_user(actor=SYSTEM, username="reviewer", bot=True)
    for owner, level in ((cast.owner, cast.acme), (cast.executive, cast.corp)):
        with pytest.raises(Forbidden, match="Ask an operator"):
            members.set_member(actor=Actor(owner), level=level, user=bot, role="auditor")
    members.set_member(actor=Actor(cast.operator), level=cast.acme, user=bot, role="member")
    assert roles.organizations_of(bot) == [cast.acme]


def test_a_bot_that_works_for_others_is_added_only_by_their_owner_or_an_operator(cast):
    bot = accounts.create_user(actor=SYSTEM, username="reviewer", bot=True)
    join(cast.acme, bot, "member")
    operator = Actor(cast.operator)
    first, second = (levels.create_organization(actor=operator, slug=slug) for slug in "ab")
    join(first, cast.member, "owner")
    with pytest.raises(Forbidden, match="another organization"):
        members.set_member(actor=Actor(cast.member), level=first, user=bot, role="member")
    join(first, cast.owner, "owner")
    members.set_member(actor=Actor(cast.owner), level=first, user=bot, role="member")
    members.set_member(actor=Actor(cast.member), level=first, user=bot, role="auditor")
    members.set_member(actor=operator, level=second, user=bot, role="member")
    assert roles.role_of(bot, second) == "member"


def test_the_last_owner_who_can_sign_in_stays(cast):
    join(cast.acme, accounts.create_user(actor=SYSTEM, username="bot", bot=True), "owner")
    join(cast.acme, cast.member, "owner")
    accounts.set_active(actor=SYSTEM, user=cast.member, active=False)
    with pytest.raises(Conflict, match="last owner"):
        join(cast.acme, cast.owner, "member")
    accounts.set_active(actor=SYSTEM, user=cast.member, active=True)
    members.remove_member(actor=Actor(cast.owner), level=cast.acme, user=cast.owner)
    assert roles.role_of(cast.owner, cast.acme) is None


def test_losing_a_seat_ends_what_rested_on_it(cast):
    set_policy(cast.writer, billing_entity="acme")
    join(cast.acme, cast.writer, "auditor")
    assert roles.seats_and_memory_grants(cast.writer)[1] == set()
    join(cast.acme, cast.writer)
    cast.writer.refresh_from_db()
    assert (cast.writer.billing_entity, roles.role_of(cast.writer, cast.shop)) == (None, None)


def test_a_repository_admin_has_no_say_in_the_organization(cast):
    with pytest.raises(Forbidden):
        members.set_member(actor=Actor(cast.admin), level=cast.acme, user=cast.admin, role="owner")


def test_joining_takes_no_more_queries_in_a_larger_organization(cast):
    def queries(name, role):
        user = person(name)
        with CaptureQueriesContext(connection) as made:
            join(cast.acme, user, role)
        return len(made)

    first = queries("first", "member")
    assert {queries(f"person{n}", "member") for n in range(10)} == {first}
    assert queries("boss", "owner") <= first
