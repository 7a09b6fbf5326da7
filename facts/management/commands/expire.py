from facts.actions.expiry import sweep
from policies.management.base import PortalCommand


class Command(PortalCommand):
    help = "Run the expiry sweep now."

    def handle(self, *args: object, **options: object) -> None:
        counts = ", ".join(f"{count} {name}" for name, count in sweep().items() if count)
        self.stdout.write(f"Expired: {counts}." if counts else "Nothing was overdue.")
