"""Steps before serving: check git, migrate the database, check the key, give grace, and greet."""

import sys

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DatabaseError, connections

from facts.mirrors.transport import require_recent_git
from memoryportal.server.address import CannotServe
from policies.errors import Unavailable
from policies.management.base import migrate


def prepare() -> None:
    _check_git()
    try:
        django.setup()
        from facts.actions.grace import make_up_for_gap
        from memoryportal.operations.secret_key import require_same_key

        migrate()
        require_same_key()
        make_up_for_gap()
        call_command("clearsessions")
        connections.close_all()
    except (ImproperlyConfigured, Unavailable) as error:
        raise CannotServe(str(error)) from error
    except DatabaseError as error:
        detail = f"Cannot use the database. Check DATABASE_URL and the data folder. {error}"
        raise CannotServe(detail) from error


def greeting(port: int, *, demo: bool) -> list[str]:
    """What to print once the portal answers."""
    from memoryportal.demo import fill
    from policies.actions.accounts import first_run_link

    lines = [
        f"Memory Portal is at {settings.PUBLIC_URL}",
        f"Listening on port {port}, with its data in {settings.DATA_FOLDER}",
    ]
    if demo:
        lines += ["", *fill()]
    elif link := first_run_link():
        lines += ["", "Create the first account with this one-time link:", f"  {link}"]
    connections.close_all()
    return lines


def _check_git() -> None:
    try:
        require_recent_git()
    except ValueError as error:
        raise CannotServe(str(error)) from None
    except OSError:
        print("git is not installed, so no mirror can be fetched. Install it.", file=sys.stderr)
