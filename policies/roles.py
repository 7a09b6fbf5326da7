"""Roles as sets of guardian object permissions. No other module touches guardian."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Any

from django.contrib.auth.models import Group, Permission
from django.contrib.contenttypes.models import ContentType
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Value, When
from guardian.shortcuts import assign_perm, remove_perm

from policies import resolve
from policies.models import (
    Enterprise,
    EnterpriseUserGrant,
    Level,
    Organization,
    OrganizationGroupGrant,
    OrganizationUserGrant,
    Repository,
    RepositoryGroupGrant,
    RepositoryUserGrant,
    User,
)
from policies.prepared import prepared
from policies.vocabulary import Mode, Right, Role

READ = frozenset({Right.SEE, Right.READ_FACTS})
WRITE = READ | {Right.WRITE_FACTS}
ADMIN = WRITE | {
    Right.CURATE_FACTS,
    Right.READ_POLICY,
    Right.SET_POLICY,
    Right.MANAGE_MEMBERS,
    Right.ADMINISTER,
}
AUDITOR = frozenset({Right.SEE, Right.READ_POLICY, Right.READ_AUDIT})
MEMBER = frozenset({Right.SEE, Right.HOLD_SEAT})
OWNER = ADMIN | AUDITOR | {Right.GOVERN_PREFERENCES}

# Strongest first.
ROLES: dict[str, dict[str, frozenset[Right]]] = {
    "enterprise": {Role.OWNER: OWNER, Role.AUDITOR: AUDITOR},
    "organization": {Role.OWNER: OWNER | MEMBER, Role.AUDITOR: AUDITOR, Role.MEMBER: MEMBER},
    "repository": {Role.ADMIN: ADMIN, Role.WRITE: WRITE, Role.READ: READ},
}
# For each role, a right that no weaker role of its level has.
MARKS: dict[str, Right] = {
    Role.OWNER: Right.GOVERN_PREFERENCES,
    Role.AUDITOR: Right.READ_AUDIT,
    Role.MEMBER: Right.HOLD_SEAT,
    Role.ADMIN: Right.CURATE_FACTS,
    Role.WRITE: Right.WRITE_FACTS,
    Role.READ: Right.READ_FACTS,
}
USER_GRANTS: dict[str, Any] = {
    "enterprise": EnterpriseUserGrant,
    "organization": OrganizationUserGrant,
    "repository": RepositoryUserGrant,
}
GROUP_GRANTS: dict[str, Any] = {
    "organization": OrganizationGroupGrant,
    "repository": RepositoryGroupGrant,
}


def rights(user: User, level: Level) -> frozenset[str]:
    """All that a user may do at a level: by their own roles, from above, and through groups."""
    if not user.is_active:
        return frozenset()
    ids = {above.level: above.pk for above in level.lineage}
    held = frozenset(_rights_at(user.pk, *map(ids.get, USER_GRANTS)))
    if isinstance(level, Repository) and Right.HOLD_SEAT in held:
        held |= ROLES["repository"].get(level.organization.base_role, frozenset())
    return held


def role_of(holder: User | Group, level: Level) -> str | None:
    """The role given at this very level."""
    held = set(_grants(holder, level).values_list("permission__codename", flat=True))
    return next((role for role in ROLES[level.level] if MARKS[role] in held), None)


def set_role(holder: User | Group, level: Level, role: str | None) -> None:
    _grants(holder, level).delete()
    if role:
        # In one statement: guardian's `assign_perm` takes several for each right.
        table, field = _table(holder, level)
        permissions = Permission.objects.filter(
            content_type=ContentType.objects.get_for_model(level),
            codename__in=ROLES[level.level][role],
        )
        table.objects.bulk_create(
            table(content_object=level, permission=permission, **{field: holder})
            for permission in permissions
        )


def drop_repository_roles(user: User, organization: Organization) -> None:
    """End what only members may hold: roles on its repositories, directly or through teams."""
    RepositoryUserGrant.objects.filter(
        user=user, content_object__organization=organization
    ).delete()
    user.groups.remove(*Group.objects.filter(team__organization=organization))


def members(level: Level) -> QuerySet[User]:
    """The users with a role at this very level, each annotated with `role`."""
    grants = USER_GRANTS[level.level].objects.filter(content_object=level)
    return _with_roles(User.objects.all(), grants, "user", level)


def groups_with_roles(repository: Repository) -> QuerySet[Group]:
    """The teams' groups that have a role on a repository, each annotated with `role`."""
    grants = RepositoryGroupGrant.objects.filter(content_object=repository)
    return _with_roles(Group.objects.select_related("team"), grants, "group", repository)


def holders(level: Level, right: Right) -> QuerySet[User]:
    """The users who were given a right at this very level."""
    grants = USER_GRANTS[level.level].objects.filter(content_object=level)
    return User.objects.filter(pk__in=grants.filter(permission__codename=right).values("user"))


def seated_in(organizations: Iterable[Organization]) -> QuerySet[User]:
    """The users with a seat in any of the organizations, each once."""
    grants = OrganizationUserGrant.objects.filter(
        content_object__in=organizations, permission__codename=Right.HOLD_SEAT
    )
    return User.objects.filter(pk__in=grants.values("user"))


def where_held(holder: User | Group, levels: QuerySet[Any]) -> QuerySet[Any]:
    """Those of the levels at which the holder was given a role, each annotated with `role`."""
    table, field = _table(holder, levels.model)
    grants = table.objects.filter(**{field: holder}).values("content_object")
    marked = {
        role: Q(pk__in=grants.filter(permission__codename=MARKS[role]))
        for role in ROLES[levels.model.level]
    }
    role = Case(*(When(held, then=Value(str(role))) for role, held in marked.items()))
    found: QuerySet[Any] = levels.filter(reduce(or_, marked.values())).annotate(role=role)
    return found


def enterprises_with(user: User, right: Right) -> QuerySet[Enterprise]:
    return Enterprise.objects.filter(pk__in=_granted("enterprise", user, right))


def organizations_with(user: User, right: Right) -> QuerySet[Organization]:
    return Organization.objects.select_related("enterprise").filter(
        Q(pk__in=_granted("organization", user, right))
        | Q(enterprise__in=_granted("enterprise", user, right))
    )


def repositories_with(user: User, right: Right) -> QuerySet[Repository]:
    by_team = RepositoryGroupGrant.objects.filter(group__user=user, permission__codename=right)
    base_roles = [role for role, held in ROLES["repository"].items() if right in held]
    return Repository.objects.select_related("organization__enterprise").filter(
        Q(pk__in=_granted("repository", user, right))
        | Q(pk__in=by_team.values("content_object"))
        | Q(organization__in=_granted("organization", user, right))
        | Q(organization__enterprise__in=_granted("enterprise", user, right))
        | Q(
            organization__in=_granted("organization", user, Right.HOLD_SEAT),
            organization__base_role__in=base_roles,
        )
    )


def seats(user: User) -> list[Organization]:
    """The organizations that the user belongs to."""
    return _seats(user.pk)


def derive_memory_grants(organizations: Iterable[Organization], only: User | None = None) -> None:
    """Make `use_memory` follow the settings. Called in the transaction of every change to them.

    The organization's policy alone decides whether its group has the grant, and a user's setting
    only whether they are in the group. So nothing that a user does can create the grant.
    A change that concerns `only` one user need not look at the thousands of others.
    """
    for organization in organizations:
        group = organization.memory_users
        change = assign_perm if resolve.is_enabled(organization.chain) else remove_perm
        change(Right.USE_MEMORY.value, group, organization)
        willing = _memory_users(organization, only)
        if only is None:
            group.user_set.set(willing)
        elif willing:
            group.user_set.add(only)
        else:
            group.user_set.remove(only)


def memory_grants(user: User) -> set[int]:
    """The ids of the organizations on which the user holds `use_memory`."""
    return set(_memory_grants(user.pk))


@prepared
def _rights_at(user_id: int, *level_ids: int | None) -> QuerySet[Any, str]:
    """`level_ids` are an enterprise's, an organization's and a repository's."""
    grants = []
    for level, id in zip(USER_GRANTS, level_ids, strict=True):
        if id is not None:
            grants.append(USER_GRANTS[level].objects.filter(content_object=id, user=user_id))
        if id is not None and level in GROUP_GRANTS:
            grants.append(
                GROUP_GRANTS[level].objects.filter(content_object=id, group__user=user_id)
            )
    first, *others = (rows.values_list("permission__codename", flat=True) for rows in grants)
    codenames: QuerySet[Any, str] = first.union(*others)
    return codenames


@prepared
def _seats(user_id: int) -> QuerySet[Organization]:
    seated = _granted("organization", user_id, Right.HOLD_SEAT)
    return Organization.objects.select_related("enterprise").filter(pk__in=seated)


@prepared
def _memory_grants(user_id: int) -> QuerySet[Any, int]:
    grants: QuerySet[Any] = OrganizationGroupGrant.objects.filter(
        group__user=user_id, permission__codename=Right.USE_MEMORY
    )
    return grants.values_list("content_object", flat=True)


def _memory_users(organization: Organization, only: User | None) -> set[int]:
    """Its members and its enterprise's owners, unless they are deactivated or have opted out."""
    sources: list[tuple[Level, Right]] = [(organization, Right.HOLD_SEAT)]
    if organization.enterprise:
        sources.append((organization.enterprise, MARKS[Role.OWNER]))
    found: set[int] = set()
    for level, right in sources:
        grants = USER_GRANTS[level.level].objects.filter(content_object=level)
        grants = grants.filter(user=only) if only else grants
        willing = grants.filter(permission__codename=right, user__is_active=True)
        found.update(willing.exclude(user__memory=Mode.DISABLED).values_list("user", flat=True))
    return found


def _table(holder: User | Group, level: Level | type[Level]) -> tuple[Any, str]:
    """Guardian's model for this kind of holder and level, and its field for the holder."""
    tables, field = (GROUP_GRANTS, "group") if isinstance(holder, Group) else (USER_GRANTS, "user")
    return tables[level.level], field


def _grants(holder: User | Group, level: Level) -> QuerySet[Any]:
    table, field = _table(holder, level)
    grants: QuerySet[Any] = table.objects
    return grants.filter(content_object=level, **{field: holder})


def _granted(level: str, user: User | int, right: Right) -> QuerySet[Any]:
    grants: QuerySet[Any] = USER_GRANTS[level].objects
    return grants.filter(user=user, permission__codename=right).values("content_object")


def _with_roles(
    rows: QuerySet[Any], grants: QuerySet[Any], field: str, level: Level
) -> QuerySet[Any]:
    own = grants.filter(**{field: OuterRef("pk")})
    roles = [
        When(Exists(own.filter(permission__codename=MARKS[role])), then=Value(str(role)))
        for role in ROLES[level.level]
    ]
    seen = grants.filter(permission__codename=Right.SEE).values(field)
    annotated: QuerySet[Any] = rows.filter(pk__in=seen).annotate(role=Case(*roles))
    return annotated
