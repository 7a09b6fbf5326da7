"""A task broker with queues of their own for expiry and the heartbeat, and for fetches."""

from django.core.signing import BadSignature
from django.utils import timezone
from django_q.brokers.orm import ORM
from django_q.signing import SignedPackage

from facts.actions.grace import EXPIRY_TASK
from memoryportal.operations.tasks import HEARTBEAT_TASK

EXPRESS_TASKS = (EXPIRY_TASK, HEARTBEAT_TASK)
FETCH_TASKS = tuple(f"facts.tasks.fetch_{what}" for what in ("mirror", "mirrors", "organization"))


class PriorityBroker(ORM):  # type: ignore[misc]
    """The ordinary queue, plus `express` and `fetches`, whose tasks need none of its workers."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.express = ORM(f"{name}-express")
        self.fetches = ORM(f"{name}-fetches")
        self._ordinary: set[int] = set()

    def enqueue(self, task: str) -> object:
        if _function_of(task) in EXPRESS_TASKS:
            return self.express.enqueue(task)
        return super().enqueue(task)

    def move_fetches(self) -> None:
        """Move fetches to their queue. They arrive in the ordinary one, which `qcluster` reads."""
        waiting = self.get_connection().filter(key=self.list_key, lock__lte=timezone.now())
        ids = set(waiting.values_list("pk", flat=True))
        for id in ids - self._ordinary:
            row = waiting.filter(pk=id)
            if any(_function_of(one.payload) in FETCH_TASKS for one in row):
                row.update(key=self.fetches.list_key)
        self._ordinary = ids


def _function_of(task: str) -> object:
    try:
        return SignedPackage.loads(task)["func"]
    except BadSignature:
        return None  # django-q2 discards it when its turn comes.
