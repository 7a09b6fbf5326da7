from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError

from facts.actions.expiry import expire_everything


class Command(BaseCommand):
    help = "Run the expiry sweep now."

    def handle(self, *args: object, **options: object) -> None:
        try:
            expired = expire_everything()
        except DatabaseError as error:
            detail = f"The sweep failed: {error}. Check MEMORYPORTAL_HOME and DATABASE_URL."
            raise CommandError(detail) from None
        counts = ", ".join(f"{count} {name}" for name, count in expired.items() if count)
        self.stdout.write(f"Expired: {counts}." if counts else "Nothing was overdue.")
