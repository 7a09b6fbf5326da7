"""How long an unused row is kept, for any model with a `last_used_at` and an organization."""

from datetime import timedelta

from django.db.models import (
    DateTimeField,
    DurationField,
    ExpressionWrapper,
    F,
    IntegerField,
    Q,
    Value,
)
from django.db.models.functions import Coalesce, Least
from django.db.models.lookups import LessThanOrEqual
from django.utils import timezone

from policies import resolve
from policies.models import Organization
from policies.vocabulary import DEFAULT_RETENTION_DAYS, MAX_RETENTION_DAYS


def days_kept(organization: Organization | None) -> int:
    return resolve.retention_days(organization.chain if organization else ())


def overdue(organization: str, *, in_days: int = 0) -> Q:
    """`days_kept` in SQL: rows that are past it, or will be. `organization` names the field."""
    days = Least(
        Coalesce(F(f"{organization}__retention_days"), DEFAULT_RETENTION_DAYS),
        Coalesce(F(f"{organization}__enterprise__retention_days"), MAX_RETENTION_DAYS),
        output_field=IntegerField(),
    )
    kept = ExpressionWrapper(days * Value(timedelta(days=1)), DurationField())
    then = Value(timezone.now() + timedelta(days=in_days), DateTimeField())
    # `last_used_at__lte=` would make the joins inner, and lose every row without an enterprise.
    return Q(LessThanOrEqual(F("last_used_at"), then - kept))
