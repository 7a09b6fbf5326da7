"""The counts and times behind the status page and metrics. Names no repository or person."""

import shutil
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from importlib.metadata import version
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import Count, Max, Min, Q
from django.utils import timezone
from django_q.models import Failure, OrmQ, Schedule, Success, Task

from facts.actions.grace import last_sweep
from facts.mirrors import copies
from facts.models import Mirror
from facts.search import reembedding, semantics
from memoryportal.operations import audit_stream
from memoryportal.operations.tasks import HEARTBEAT_TASK
from policies import roles
from policies.models import Enterprise, Organization

# The worker counts as down after three missed heartbeats, and expiry as late after two runs.
MAX_HEARTBEAT_AGE = timedelta(minutes=3)
MAX_EXPIRY_AGE = timedelta(hours=2)
LOW_DISK_BYTES = 500 * 1024 * 1024
SIZE_QUERIES = {
    "sqlite": "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()",
    "postgresql": "SELECT pg_database_size(current_database())",
}


@dataclass(frozen=True)
class ScheduledTask:
    name: str
    minutes: int
    last_run: datetime | None
    succeeded: bool
    next_run: datetime


class Status:
    """The state of the portal and of this node. Each property is read on first use."""

    version = version("memoryportal")

    @cached_property
    def worker_seen_at(self) -> datetime | None:
        beats = Success.objects.filter(func=HEARTBEAT_TASK)
        seen_at: datetime | None = beats.aggregate(at=Max("stopped"))["at"]
        return seen_at

    @property
    def worker_is_alive(self) -> bool:
        return _is_within(self.worker_seen_at, MAX_HEARTBEAT_AGE)

    @cached_property
    def swept_at(self) -> datetime | None:
        return last_sweep()

    @cached_property
    def queue(self) -> dict[str, Any]:
        """The waiting and running tasks, the oldest wait, and the last day's failures."""
        now = timezone.now()
        free = Q(lock__lte=now)
        counts = OrmQ.objects.aggregate(
            waiting=Count("pk", filter=free),
            taken=Count("pk", filter=~free),
            waiting_since=Min("lock", filter=free),
        )
        failed = Failure.objects.filter(stopped__gt=now - timedelta(days=1)).count()
        return {**counts, "failed_in_a_day": failed}

    @cached_property
    def routines(self) -> list[ScheduledTask]:
        runs = Task.objects.order_by("stopped").values_list("func", "stopped", "success")
        last = {name: (stopped, success) for name, stopped, success in runs}
        return [
            ScheduledTask(one.func, one.minutes, *last.get(one.func, (None, False)), one.next_run)
            for one in Schedule.objects.order_by("func")
        ]

    @cached_property
    def mirrors(self) -> dict[str, int]:
        counts = Mirror.objects.aggregate(
            total=Count("pk"),
            failing=Count("pk", filter=~Q(error="")),
            unfetched=Count("pk", filter=Q(generation=0)),
        )
        return {**counts, "behind_here": len(copies.stale_mirrors())}

    @cached_property
    def failing_by_organization(self) -> list[tuple[str, int]]:
        failing = Mirror.objects.exclude(error="")
        slugs = failing.values_list("repository__organization__slug", flat=True)
        return Counter(slugs).most_common(20)

    @cached_property
    def audit_backlog(self) -> audit_stream.Backlog | None:
        return audit_stream.backlog()

    @property
    def model_name(self) -> str:
        return settings.EMBEDDING_MODEL if semantics.is_wanted() else ""

    @cached_property
    def has_model(self) -> bool:
        return semantics.embedder() is not None

    @cached_property
    def embedding_backlog(self) -> int:
        return reembedding.backlog().count() if semantics.is_wanted() else 0

    @property
    def database(self) -> str:
        number = ".".join(map(str, connection.get_database_version()))
        return f"{connection.display_name} {number}"

    @cached_property
    def database_bytes(self) -> int:
        with connection.cursor() as cursor:
            cursor.execute(SIZE_QUERIES[connection.vendor])
            return int(cursor.fetchone()[0])

    @cached_property
    def free_bytes(self) -> int:
        return shutil.disk_usage(settings.DATA_FOLDER).free

    @property
    def problems(self) -> list[str]:
        """A message for each current problem, with its fix."""
        late = self.worker_is_alive and not _is_within(self.swept_at, MAX_EXPIRY_AGE)
        stream_error = self.audit_backlog.error if self.audit_backlog else ""
        ownerless = ", ".join(
            tenant.slug
            for model in (Enterprise, Organization)
            for tenant in roles.ownerless(model.objects.all())[:20]
        )
        found = {
            f"These have no owner who can sign in: {ownerless}. Name one on their Members "
            "pages.": ownerless,
            f"The audit log is not reaching its endpoint. {stream_error} Nothing is lost, and the "
            "portal keeps trying.": stream_error,
            "No worker has reported for 3 minutes, so no background task runs. Start one: "
            "memoryportal serve --only worker": not self.worker_is_alive,
            "No expiry sweep has finished for 2 hours. Overdue memory is withheld, but not yet "
            "deleted. See the worker's log.": late,
            "Tasks failed in the last day. See the worker's log.": self.queue["failed_in_a_day"],
            "Some mirrors cannot be fetched. Their admins see why on each repository's Mirror "
            "page.": self.mirrors["failing"],
            "This node lacks the embedding model, so it ranks by keyword. Let it reach Hugging "
            "Face, or set MEMORYPORTAL_EMBEDDING_MODEL to a folder or to off.": (
                self.model_name and not self.has_model
            ),
            "The data folder's disk is nearly full. Make room.": self.free_bytes < LOW_DISK_BYTES,
        }
        return [problem for problem, applies in found.items() if applies]


def _is_within(moment: datetime | None, span: timedelta) -> bool:
    return moment is not None and timezone.now() - moment < span
