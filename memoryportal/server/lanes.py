"""Two queues for what schedules send, so that no length of slow work holds up expiry."""

from django_q.brokers.orm import ORM
from django_q.signing import SignedPackage

from memoryportal.operations.status import SWEEP
from memoryportal.operations.tasks import BEAT

EXPRESS_TASKS = (SWEEP, BEAT)


class Lanes(ORM):  # type: ignore[misc]
    """The ordinary queue. What is in `express` starts even when every worker is busy."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.express = ORM(f"{name}-express")

    def enqueue(self, task: str) -> object:
        if SignedPackage.loads(task)["func"] in EXPRESS_TASKS:
            return self.express.enqueue(task)
        return super().enqueue(task)
