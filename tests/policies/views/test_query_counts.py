from datetime import timedelta

from django.contrib.auth.models import Group, Permission
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from policies import models, roles
from policies.actions import teams
from policies.actors import Actor
from tests.cast import join
from tests.policies.views.clients import signed_in

LISTS = [
    "/enterprises/corp/members",
    "/enterprises/corp/organizations",
    "/orgs/acme/members",
    "/orgs/acme/members/invitations",
    "/orgs/acme/repositories",
    "/orgs/acme/teams",
    "/orgs/acme/teams/all",
    "/orgs/acme/teams/all/repositories",
    "/repos/acme/shop/members",
    "/settings/tokens",
    "/site/organizations",
    "/site/enterprises",
]


def create(model, rows):
    return model.objects.bulk_create(model(**row) for row in rows)


def grant(model, level, role, rows):
    """What giving a role leaves in the database, in bulk."""
    rights = Permission.objects.filter(
        content_type__model=level, codename__in=roles.ROLES[level][role]
    )
    create(model, (row | {"permission": right} for row in rows for right in rights))


def grow(cast, team, numbers):
    names = [f"a{number}" for number in numbers]
    soon = {"expires_at": timezone.now() + timedelta(days=1)}
    users = create(models.User, ({"username": name} for name in names))
    team.group.user_set.add(*users)
    for level, role in ((cast.corp, "auditor"), (cast.acme, "member"), (cast.shop, "read")):
        rows = [{"user": user, "content_object": level} for user in users]
        grant(roles.USER_GRANTS[level.level], level.level, role, rows)
    in_acme = [{"organization": cast.acme, "name": name} for name in names]
    repositories = create(models.Repository, in_acme)
    create(models.Remote, ({"repository": one, "identity": one.name} for one in repositories))
    rows = [{"group": team.group, "content_object": one} for one in repositories]
    grant(models.RepositoryGroupGrant, "repository", "read", rows)
    groups = create(Group, ({"name": name} for name in names))
    create(models.Team, (row | {"group": one} for row, one in zip(in_acme, groups, strict=True)))
    create(models.Enterprise, ({"slug": name} for name in names))
    rows = ({"slug": one.name, "memory_users": one, "enterprise": cast.corp} for one in groups)
    create(models.Organization, rows)
    offer = soon | {"organization": cast.acme, "role": "member", "invited_by": cast.owner}
    create(models.Invitation, (offer | {"user": one, "digest": one.username} for one in users))
    token = soon | {"user": cast.operator, "surface": "cli"}
    rows = (token | {"digest": one.name, "repository_ids": [one.pk]} for one in repositories)
    create(models.Token, rows)


def measure(client, rows):
    counts = {}
    for url in LISTS:
        with CaptureQueriesContext(connection) as queries:
            response = client.get(url)
        assert response.context["table"].paginator.count >= rows, url
        counts[url] = len(queries)
    return counts


def test_lists_make_as_many_queries_at_1000_rows_as_at_10(cast):
    join(cast.corp, cast.operator, "owner")
    team = teams.create_team(actor=Actor(cast.owner), organization=cast.acme, name="all")
    client = signed_in(cast.operator)
    grow(cast, team, range(10))
    measure(client, 10)  # Fills Django's own caches.
    few = measure(client, 10)
    grow(cast, team, range(10, 1000))
    assert measure(client, 1000) == few
