import math
from datetime import datetime, timedelta
from functools import cached_property

from django.db import models
from django.urls import reverse
from django.utils import timezone

from policies import resolve
from policies.globs import matcher
from policies.models import Organization, Repository, User
from policies.retention import days_kept


class Session(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    # The `id` of the API. The user chooses it and it may be private, so audit events use `pk`.
    key = models.CharField(max_length=100)
    is_resumable = models.BooleanField()
    is_idle = models.BooleanField(default=False)
    # The billing entity. It never changes.
    organization = models.ForeignKey(
        Organization, models.CASCADE, null=True, related_name="+", db_index=False
    )
    repository = models.ForeignKey(Repository, models.SET_NULL, null=True, related_name="+")
    # Kept when the repository is deleted, to distinguish that from a session without one.
    repository_name = models.CharField(max_length=201, blank=True)

    created_at = models.DateTimeField(default=timezone.now)
    # When the latest checkpoint was written, which for an imported one is in the past.
    updated_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(default=timezone.now)
    checkpoint_count = models.PositiveIntegerField(default=0)
    checkpoint_bytes = models.PositiveIntegerField(default=0)

    # `title` and `agent` are copied from the latest checkpoint.
    title = models.TextField(blank=True)
    agent = models.TextField(blank=True)
    plan = models.TextField(blank=True)
    # Text by name.
    artifacts = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="session_id_per_user")]
        indexes = [
            models.Index(fields=["user", "updated_at", "id"], name="session_by_time"),
            models.Index(fields=["organization", "user"], name="session_by_billing"),
        ]

    def __str__(self) -> str:
        return self.key

    def get_absolute_url(self) -> str:
        return reverse("settings-session", args=[self.key])

    @property
    def expires_at(self) -> datetime:
        return self.last_used_at + timedelta(days=days_kept(self.organization))

    @property
    def days_left(self) -> int:
        return math.ceil((self.expires_at - timezone.now()) / timedelta(days=1))

    @cached_property
    def excluded_paths(self) -> tuple[str, ...]:
        level = self.repository or self.organization
        return resolve.excluded_paths(level.chain) if level else ()

    @property
    def shown_artifacts(self) -> dict[str, str]:
        """The artifacts, without those named like a file that is now excluded."""
        is_excluded = matcher(self.excluded_paths)
        return {name: text for name, text in self.artifacts.items() if not is_excluded(name)}

    def checkpoints_in_order(self) -> "models.QuerySet[Checkpoint]":
        return self.checkpoints.order_by("created_at", "number")


class Checkpoint(models.Model):
    session = models.ForeignKey(Session, models.CASCADE, related_name="checkpoints", db_index=False)
    number = models.PositiveIntegerField()
    # A hash of the content, to detect duplicates.
    fingerprint = models.CharField(max_length=64)
    created_at = models.DateTimeField()
    agent = models.TextField(blank=True)
    ref = models.TextField(blank=True)
    title = models.TextField()
    goals = models.TextField(blank=True)
    actions = models.TextField(blank=True)
    details = models.TextField(blank=True)
    next_steps = models.TextField(blank=True)
    files = models.JSONField(default=list)
    digests = models.JSONField(default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["session", "number"], name="checkpoint_number_once"),
        ]

    def __str__(self) -> str:
        return f"checkpoint {self.number}"

    @property
    def shown_files(self) -> list[str]:
        """The files, without those that are now excluded."""
        is_excluded = matcher(self.session.excluded_paths)
        return [path for path in self.files if not is_excluded(path)]


class Term(models.Model):
    """A search term of a session, hashed to an integer so that all databases compare it alike."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="terms")
    digest = models.BigIntegerField()
    # True if the term is only in the plan or an artifact's name. Each save replaces such terms.
    is_passing = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["digest", "session"], name="term_once")]

    def __str__(self) -> str:
        return str(self.digest)
