from django.contrib.auth.models import AbstractUser
from django.db import models
from django.urls import reverse
from django.utils import timezone

from policies.links import absolute
from policies.models.levels import Organization
from policies.resolve import Policy
from policies.vocabulary import ADMIN_TOKEN, TOKEN_SURFACES, Kind, Mode, Surface, choices

# The users whose `memory_in_effect` is off. Kinds are stored in the order of `Kind`.
OPTED_OUT = models.Q(memory=Mode.DISABLED) | models.Q(kinds_off=Kind.values)


class User(AbstractUser):
    """An account and its own policy. A superuser is a site operator."""

    level = "user"

    is_bot = models.BooleanField(default=False)
    # Incrementing it signs the user out everywhere.
    sign_in_epoch = models.PositiveIntegerField(default=0)
    memory = models.CharField(
        max_length=16,
        choices=choices(Mode.ENABLED, Mode.READ_ONLY, Mode.DISABLED),
        default=Mode.ENABLED,
    )
    kinds_off = models.JSONField(default=list, blank=True)
    upload_sessions = models.BooleanField(default=False)
    billing_entity = models.ForeignKey(
        Organization, models.SET_NULL, null=True, blank=True, related_name="+"
    )

    class Meta:
        ordering = ["username"]

    def get_session_auth_hash(self) -> str:
        return f"{super().get_session_auth_hash()}:{self.sign_in_epoch}"

    @property
    def policy_url(self) -> str:
        return absolute(reverse("settings-memory"))

    @property
    def policy(self) -> Policy:
        kinds_off = frozenset(self.kinds_off)
        return Policy(self.level, self.username, self.policy_url, self.memory, kinds_off)

    @property
    def memory_in_effect(self) -> Mode:
        """The `memory` setting, but off if every kind is off: that is an opt-out too."""
        return Mode.DISABLED if set(Kind.values) <= set(self.kinds_off) else Mode(self.memory)

    @property
    def log(self) -> str:
        return f"user:{self.pk}"


class Token(models.Model):
    """A bearer token. Only its hash is stored, and a prefix by which to recognise it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    surface = models.CharField(max_length=16, choices=TOKEN_SURFACES)
    prefix = models.CharField(max_length=16)
    digest = models.CharField(max_length=64, unique=True)
    # Null means all. Ids are never reused, so deleting a repository cannot widen a token.
    repository_ids = models.JSONField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()
    last_used_at = models.DateTimeField(null=True, blank=True)
    # For the rate limit: the number of requests in one minute, and that minute (since 1970).
    requests = models.IntegerField(default=0)
    requests_minute = models.IntegerField(default=0)
    # A revoked token keeps its row, so that what it stored can still be withdrawn.
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.prefix

    @property
    def is_agent(self) -> bool:
        return self.surface != ADMIN_TOKEN

    @property
    def is_expired(self) -> bool:
        return self.expires_at <= timezone.now()


class DeviceCode(models.Model):
    """A pending `memoryportal login`. Only hashes of its two codes are stored."""

    class Answer(models.TextChoices):
        APPROVED = "approved"
        DENIED = "denied"

    device_digest = models.CharField(max_length=64, unique=True)
    user_digest = models.CharField(max_length=64, unique=True)
    # The name that the client gave (unverified), and its IP address.
    name = models.CharField(max_length=100)
    address = models.CharField(max_length=64, blank=True)
    surface = models.CharField(max_length=16, choices=Surface.choices)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    answer = models.CharField(max_length=8, choices=Answer.choices, blank=True)
    answered_by = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="+")

    def __str__(self) -> str:
        return f"device code {self.pk}"


def find_token(**lookup: object) -> Token | None:
    """Returns the token with its user, whether or not it is still valid."""
    try:
        return Token.objects.select_related("user").get(**lookup)
    except Token.DoesNotExist:
        return None
