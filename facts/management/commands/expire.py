from facts.actions.expiry import expire_everything
from policies.management.base import PortalCommand


class Command(PortalCommand):
    help = "Run the expiry sweep now."

    def handle(self, *args: object, **options: object) -> None:
        counts = ", ".join(f"{n} {name}" for name, n in expire_everything().items() if n)
        self.stdout.write(f"Expired: {counts}." if counts else "Nothing was overdue.")
