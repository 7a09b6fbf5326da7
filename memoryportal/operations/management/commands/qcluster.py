from typing import Any

from django.db import connections
from django_q.management.commands.qcluster import Command as StockCommand

from memoryportal.operations.secret_key import require_same_key
from policies.management.base import PortalCommand, migrate


class Command(PortalCommand, StockCommand):  # type: ignore[misc]
    """Checks the secret key first: with a wrong one, django-q2 discards every task as forged."""

    def handle(self, *args: Any, **options: Any) -> None:
        migrate()  # Even with nothing to migrate, it sets the schedules.
        require_same_key()
        connections.close_all()  # A connection cannot be shared with a child.
        super().handle(*args, **options)
