from django.core.management.base import BaseCommand

from facts.actions.expiry import expire_everything


class Command(BaseCommand):
    help = "Run the expiry sweep now."

    def handle(self, *args: object, **options: object) -> None:
        counts = ", ".join(f"{count} {name}" for name, count in expire_everything().items())
        self.stdout.write(f"Expired: {counts}.")
