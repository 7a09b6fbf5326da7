from typing import Any

from memoryportal.operations.secret_key import accept_key
from policies.management.base import PortalCommand

CONSEQUENCES = (
    "The database now expects this node's secret key. Give it to every node. Git credentials, "
    "webhook secrets and second factors must be set again, everyone is signed out, and repeats of "
    "earlier memories and rejections are no longer known by their text."
)


class Command(PortalCommand):
    help = "Go on with this node's secret key, when the database's own is lost."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(CONSEQUENCES if accept_key() else "The database has this key already.")
