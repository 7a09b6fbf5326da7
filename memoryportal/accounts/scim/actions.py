"""The changes that the identity provider makes. They are recorded as the portal's own."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from django.db.models import Q

from audit.chain import audited
from audit.sentences import Action, Category
from memoryportal.accounts.models import ProvisionedGroup, ProvisionedUser
from policies.actions import accounts, teams
from policies.actors import SYSTEM
from policies.errors import Conflict
from policies.events import log_event
from policies.models import Team, User
from policies.validation import save_valid

SENTENCES = {
    "scim.save_user": Action(Category.ACCESS, "The identity provider provisioned {user}"),
    "scim.delete_user": Action(Category.ACCESS, "The identity provider removed {user}"),
    "scim.save_group": Action(Category.ACCESS, "The identity provider set the group {group}"),
    "scim.delete_group": Action(Category.ACCESS, "The identity provider removed the group {group}"),
}


def save_user(
    person: ProvisionedUser | None, *, external_id: str, email: str, attributes: dict[str, Any]
) -> ProvisionedUser:
    """Update `person`, or with None provision one, on the account that is theirs or a new one."""
    name = attributes["userName"]
    with audited():
        namesakes = ProvisionedUser.objects.filter(key=name.lower(), is_deleted=False)
        if any(other != person for other in namesakes):
            raise Conflict(f"{name} is provisioned already. Update that user.", code="name_taken")
        if person is None:
            user = _account_for(name, email, external_id)
            person = getattr(user, "provisioned", None) or ProvisionedUser(user=user)
        person.key, person.external_id, person.attributes = name.lower(), external_id, attributes
        person.is_deleted = False
        save_valid(person)
        # An address can lead a sign-on into the account, so an operator's is left alone.
        if email and not person.user.is_superuser:
            person.user.email = email
            save_valid(person.user)
        log_event(SYSTEM, "scim.save_user", user=person.user)
        if "active" in attributes:
            _set_active(person, attributes["active"])
    return person


def delete_user(person: ProvisionedUser) -> None:
    """Deactivate the account, and take it out of its groups. What it stored stays."""
    with audited():
        _set_active(person, False)
        claims = _claims_of(person.groups.all())
        person.groups.clear()
        _sync_teams([person], claims)
        person.is_deleted, person.attributes = True, {}
        person.save()
        log_event(SYSTEM, "scim.delete_user", user=person.user)


def save_group(
    group: ProvisionedGroup, *, name: str, external_id: str, people: Collection[ProvisionedUser]
) -> None:
    with audited():
        if ProvisionedGroup.objects.filter(key=name.lower()).exclude(pk=group.pk).exists():
            raise Conflict(f"A group named {name} exists. Rename one of them.", code="name_taken")
        old_claims, before = group.claims, set(group.members.select_related("user"))
        group.name, group.key, group.external_id = name, name.lower(), external_id
        save_valid(group)
        group.members.set(people)
        log_event(SYSTEM, "scim.save_group", group=name, members=len(people))
        affected = before ^ set(people) if old_claims == group.claims else before | set(people)
        _sync_teams(affected, old_claims | group.claims)


def delete_group(group: ProvisionedGroup) -> None:
    with audited():
        people = list(group.members.select_related("user"))
        log_event(SYSTEM, "scim.delete_group", group=group.name)
        group.delete()
        _sync_teams(people, group.claims)


def fill_team(team: Team, **signal_arguments: object) -> None:
    """Match a team to the provisioned group, if any, that it has just been given."""
    groups = ProvisionedGroup.objects.filter(Q(name=team.claim) | Q(external_id=team.claim))
    if team.claim and groups:
        people = ProvisionedUser.objects.filter(Q(groups__in=groups) | Q(user__groups=team.group))
        _sync_teams(people.distinct(), {team.claim})


def groups_at_sign_in(user: User, claimed: Iterable[str]) -> set[str]:
    """The user's groups. For a provisioned user and group, SCIM outranks the sign-on's claim."""
    if not ProvisionedUser.objects.filter(user=user).exists():
        return set(claimed)
    groups = ProvisionedGroup.objects.all()
    return set(claimed) - _claims_of(groups) | _claims_of(groups.filter(members__user=user))


def user_for_sign_on(*, ids: Iterable[str], names: Iterable[str]) -> User | None:
    """The provisioned account that an identity opens at its first sign-in, if there is one."""
    people = ProvisionedUser.objects.order_by("is_deleted", "-created_at")
    person = people.filter(external_id__in=[id for id in ids if id]).first()
    person = person or people.filter(key__in=[name.lower() for name in names]).first()
    if person is None:
        return None
    user = person.user
    is_connected = User.objects.filter(pk=user.pk).exclude(socialaccount=None).exists()
    if user.is_superuser or user.has_usable_password() or is_connected:
        raise Conflict(
            f"Your account, {user}, has another way in. Sign in with its password, then connect "
            "single sign-on under Settings, Sign-in."
        )
    return user


def export_lines(user: User) -> Iterator[dict[str, object]]:
    for person in ProvisionedUser.objects.filter(user=user):
        yield {
            "type": "provisioning",
            "external_id": person.external_id,
            "attributes": person.attributes,
            "groups": [group.name for group in person.groups.all()],
        }


def _account_for(name: str, email: str, external_id: str) -> User:
    returning = Q(provisioned__is_deleted=True, provisioned__external_id=external_id)
    # By default Entra ID sends the mail nickname, which a newcomer with the same name has too.
    if external_id.lower() in {"", *_spellings(name), *_spellings(email)}:
        returning = Q()
    free = User.objects.filter(Q(provisioned=None) | returning, is_bot=False)
    signed_on = Q()
    for claims in ("id_token", "userinfo"):
        signed_on |= Q(**{f"socialaccount__extra_data__{claims}__preferred_username__iexact": name})
    same_address = Q(email__iexact=email or name) | Q(email__iexact=name)
    for match in (Q(provisioned__key=name.lower()), signed_on, same_address):
        if len(found := free.filter(match).distinct()[:2]) == 1:
            return found[0]
    user = free.filter(username__iexact=name).first()
    if user is None:
        return accounts.create_user(actor=SYSTEM, username=accounts.free_username(name))
    # Invited people choose their own names, so a name alone does not show whose account it is.
    if user.has_usable_password() or free.filter(pk=user.pk).exclude(socialaccount=None).exists():
        raise Conflict(
            f"The account {user} exists, and nothing shows that it is this person's. Have them "
            "connect single sign-on under Settings, Sign-in, then provision them again.",
            code="name_taken",
        )
    return user


def _spellings(address: str) -> set[str]:
    return {address.lower(), address.lower().partition("@")[0]}


def _set_active(person: ProvisionedUser, active: bool) -> None:
    user = person.user
    if active and not user.is_active and (user.is_superuser or not person.may_reactivate):
        raise Conflict(f"Only an operator can reactivate {user}. Ask one, then send this again.")
    if active or user.is_active:
        person.may_reactivate = not active
        person.save()
        accounts.set_active(actor=SYSTEM, user=user, active=active)


def _sync_teams(people: Iterable[ProvisionedUser], claims: set[str]) -> None:
    """Match the teams that name one of `claims` to these people's groups, and leave the others."""
    if not Team.objects.filter(claim__in=claims).exists():
        return
    for person in people:
        held = Team.objects.filter(group__user=person.user).values_list("claim", flat=True)
        wanted = set(held) - claims | _claims_of(person.groups.all())
        teams.sync_claimed_teams(user=person.user, claims=wanted)


def _claims_of(groups: Iterable[ProvisionedGroup]) -> set[str]:
    return {claim for group in groups for claim in group.claims}
