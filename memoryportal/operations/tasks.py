"""The worker's heartbeat and schedules, and the cleaning of stored task failures."""

import re
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone
from django_q.models import Failure, Schedule

HEARTBEAT_TASK = f"{__name__}.beat"
FAILURES_KEPT = timedelta(days=7)
FRAME = re.compile(r'^  File "[^"\n]+", line \d+, in \S+$', re.MULTILINE)
ERROR_NAME = re.compile(r"^([\w.]+)(?::|$)", re.MULTILINE)


def beat() -> int:
    """The heartbeat: its stored result shows that the worker runs. Deletes old failures too."""
    count: int = Failure.objects.filter(stopped__lt=timezone.now() - FAILURES_KEPT).delete()[0]
    return count


def create_schedules(**signal_arguments: object) -> None:
    """Runs after `migrate`, which `serve` calls at every start. Each task is then due at once."""
    for task, minutes in settings.SCHEDULED_TASKS.items():
        timing = {"schedule_type": Schedule.MINUTES, "minutes": minutes, "next_run": timezone.now()}
        Schedule.objects.update_or_create(name=task, defaults={"func": task, **timing})


def withhold_error_text(task: dict[str, Any], **signal_arguments: object) -> None:
    """Keep only a failed task's error type and stack, since its message may quote memory."""
    if not task["success"]:
        frames = list(FRAME.finditer(task["result"]))
        name = ERROR_NAME.search(task["result"], frames[-1].end()) if frames else None
        task["result"] = "\n".join([name[1] if name else "Error", *(frame[0] for frame in frames)])
