from typing import Any

from django.core.management import CommandError, CommandParser

from policies import access
from policies.actions import accounts
from policies.actors import SYSTEM
from policies.management.base import PortalCommand
from policies.models import User


class Command(PortalCommand):
    help = "Create an account, and print a one-time link that sets its password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--email", default="")
        parser.add_argument("--operator", action="store_true", help="make it a site operator")
        parser.add_argument("--reset", action="store_true", help="a link for an existing account")
        parser.add_argument(
            "--reset-totp", action="store_true", help="as --reset, and remove its second factor"
        )

    def handle(self, *args: Any, name: str, email: str, operator: bool, **options: Any) -> None:
        if options["reset"] or options["reset_totp"]:
            if email or operator:
                raise CommandError("A reset changes no account. Drop --email and --operator.")
            link = accounts.reset_sign_in(
                actor=SYSTEM, user=access.get_user(name), totp=options["reset_totp"]
            )
        elif User.objects.filter(username__iexact=name).exists():
            raise CommandError(f"{name} exists already. For a new password link, add --reset.")
        else:
            _, link = accounts.create_person(
                actor=SYSTEM, username=name, email=email, operator=operator
            )
        self.stdout.write(link)
