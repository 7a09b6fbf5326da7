"""The latest run of learning from a repository's mirror, for the page that shows it."""

from django.db import models
from django.utils import timezone

from facts.models.imports import TIMEOUTS, Import
from policies.models import Repository


class LearningRun(models.Model):
    State = Import.State

    repository = models.OneToOneField(Repository, models.CASCADE, related_name="+")
    state = models.CharField(max_length=8, choices=State.choices, default=State.QUEUED)
    # Commits.
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    # Counts, and the places that disagree. It has no memory text.
    result = models.JSONField(default=dict, blank=True)
    alive_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"learning run {self.pk}"

    @property
    def is_under_way(self) -> bool:
        """False also if its worker has died."""
        return self.state in TIMEOUTS and timezone.now() < self.alive_at + TIMEOUTS[self.state]
