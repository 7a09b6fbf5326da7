from functools import reduce
from operator import or_
from typing import Any

from django.contrib.auth.models import Group
from django.db.models import Case, Q, QuerySet, Value, When

from policies import roles
from policies.models import User


def where_held(holder: User | Group, levels: QuerySet[Any]) -> QuerySet[Any]:
    """Those of the levels at which the holder was given a role, each annotated with `role`."""
    level, is_group = levels.model.level, isinstance(holder, Group)
    table = (roles.GROUP_GRANTS if is_group else roles.USER_GRANTS)[level]
    grants = table.objects.filter(**{"group" if is_group else "user": holder})
    marked = {
        role: Q(
            pk__in=grants.filter(permission__codename=roles.MARKS[role]).values("content_object")
        )
        for role in roles.ROLES[level]
    }
    role = Case(*(When(held, then=Value(str(role))) for role, held in marked.items()))
    found: QuerySet[Any] = levels.filter(reduce(or_, marked.values())).annotate(role=role)
    return found
