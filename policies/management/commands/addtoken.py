from typing import Any

from django.core.management import CommandError, CommandParser

from policies.actions import tokens
from policies.actors import SYSTEM
from policies.management.base import PortalCommand
from policies.models import User
from policies.vocabulary import TOKEN_SURFACES


class Command(PortalCommand):
    help = "Print a new token for an account. It is shown only this once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--surface", required=True, choices=list(dict(TOKEN_SURFACES)))
        parser.add_argument("--days", type=int, default=tokens.DEFAULT_DAYS)

    def handle(self, *args: Any, name: str, surface: str, days: int, **options: Any) -> None:
        user = User.objects.filter(username__iexact=name).first()
        if user is None:
            raise CommandError(f"There is no account {name}. Create it with `manage adduser`.")
        _, key = tokens.create_token(actor=SYSTEM, user=user, surface=surface, days=days)
        self.stdout.write(key)
