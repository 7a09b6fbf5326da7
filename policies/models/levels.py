"""Enterprise > organization > repository, each with its policy settings."""

from functools import lru_cache
from typing import Any, ClassVar

from django.contrib.auth.models import Group
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse

from policies.links import absolute
from policies.resolve import Chain, Policy
from policies.vocabulary import (
    DEFAULT_RETENTION_DAYS,
    MAX_RETENTION_DAYS,
    NO_ROLE,
    Mode,
    Review,
    Right,
    Role,
    choices,
)

validate_name = RegexValidator(
    r"\A(?!\.+\Z)[A-Za-z0-9_.][A-Za-z0-9_.-]*\Z",
    "Use only letters, digits, dots, hyphens and underscores, and do not start with a hyphen.",
)
RETENTION_RANGE = [MinValueValidator(1), MaxValueValidator(MAX_RETENTION_DAYS)]
ON_OR_OFF = choices(Mode.ENABLED, Mode.DISABLED)


@lru_cache(maxsize=4096)
def _path(route: str, *args: str) -> str:
    """Cached, because every policy check and recalled fact asks for one and `reverse` is slow."""
    return reverse(route, args=args)


class Level(models.Model):
    """An enterprise, organization or repository: each has its own roles and policy."""

    level: ClassVar[str]

    excluded_paths = models.JSONField(default=list, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        default_permissions = ()
        permissions = [(right.value, right.label) for right in Right]

    def get_absolute_url(self) -> str:
        return self.page_url("overview")

    @property
    def url_args(self) -> list[str]:
        return str(self).split("/")

    def page_url(self, page: str, *args: object, **options: Any) -> str:
        """The path of the route `<level>-<page>`. `options` are reverse's query and fragment."""
        route, values = f"{self.level}-{page}", [*self.url_args, *map(str, args)]
        return reverse(route, args=values, **options) if options else _path(route, *values)

    @property
    def policy_url(self) -> str:
        """Empty for a level without a name, such as an unsaved repository."""
        args = self.url_args
        return absolute(_path(f"{self.level}-policy", *args)) if all(args) else ""

    @property
    def parent(self) -> "Level | None":
        return None

    @property
    def lineage(self) -> tuple["Level", ...]:
        """The levels from the top down to this one."""
        return (*self.parent.lineage, self) if self.parent else (self,)

    @property
    def policy(self) -> Policy:
        raise NotImplementedError

    @property
    def chain(self) -> Chain:
        return tuple(level.policy for level in self.lineage)

    @property
    def log(self) -> str:
        """The key of its audit log. It uses the id, so a re-created name starts empty."""
        return f"{self.level}:{self.pk}"


class Tenant(Level):
    """The base class of enterprises and organizations."""

    slug = models.CharField(max_length=100, validators=[validate_name])
    name = models.CharField(max_length=200)
    # The disabled ones are stored, so that a newly added kind or surface starts enabled.
    kinds_off = models.JSONField(default=list, blank=True)
    surfaces_off = models.JSONField(default=list, blank=True)

    class Meta(Level.Meta):
        abstract = True
        ordering = ["slug"]
        constraints = [
            models.UniqueConstraint(
                Lower("slug"),
                name="%(class)s_slug_is_unique",
                violation_error_message="That slug is taken. Choose another.",
            )
        ]

    def __str__(self) -> str:
        return self.slug

    def _policy(self, memory: str, retention_days: int | None, review: str | None) -> Policy:
        return Policy(
            self.level,
            self.slug,
            self.policy_url,
            memory,
            kinds_off=frozenset(self.kinds_off),
            surfaces_off=frozenset(self.surfaces_off),
            retention_days=retention_days,
            excluded_paths=tuple(self.excluded_paths),
            review=review,
        )


class Enterprise(Tenant):
    level = "enterprise"

    memory = models.CharField(
        max_length=16, choices=choices(Mode.DELEGATE) + ON_OR_OFF, default=Mode.DELEGATE
    )
    retention_days = models.PositiveSmallIntegerField(
        null=True, blank=True, validators=RETENTION_RANGE
    )

    @property
    def policy(self) -> Policy:
        return self._policy(self.memory, self.retention_days, None)


class Organization(Tenant):
    level = "organization"

    enterprise = models.ForeignKey(
        Enterprise, models.PROTECT, null=True, blank=True, related_name="organizations"
    )
    memory = models.CharField(max_length=16, choices=ON_OR_OFF, default=Mode.DISABLED)
    retention_days = models.PositiveSmallIntegerField(
        default=DEFAULT_RETENTION_DAYS, validators=RETENTION_RANGE
    )
    review = models.CharField(max_length=8, choices=Review.choices, default=Review.RISKY)
    base_role = models.CharField(
        max_length=8,
        choices=[(NO_ROLE, "None"), *choices(Role.READ, Role.WRITE, Role.ADMIN)],
        default=NO_ROLE,
    )
    memory_users = models.OneToOneField(Group, models.PROTECT, related_name="memory_organization")

    @property
    def parent(self) -> Enterprise | None:
        return self.enterprise

    @property
    def policy(self) -> Policy:
        return self._policy(self.memory, self.retention_days, self.review)


# The repositories whose roles follow the git host. The app that talks to hosts has these rows.
FOLLOWS_HOST = models.Q(on_host__host__follow_roles=True)


class Repository(Level):
    level = "repository"

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="repositories")
    name = models.CharField(max_length=100, validators=[validate_name])
    memory = models.CharField(max_length=16, choices=ON_OR_OFF, default=Mode.ENABLED)
    # Blank means the organization's setting.
    review = models.CharField(max_length=8, choices=Review.choices, blank=True)
    index = models.BooleanField(default=False)

    class Meta(Level.Meta):
        ordering = ["name"]
        verbose_name_plural = "repositories"
        constraints = [
            models.UniqueConstraint(
                "organization",
                Lower("name"),
                name="repository_name_is_unique",
                violation_error_message="The organization has a repository of that name already.",
            )
        ]

    def __str__(self) -> str:
        return f"{self.organization.slug}/{self.name}"

    @property
    def parent(self) -> Organization:
        return self.organization

    @property
    def base_role(self) -> str:
        """The role of every member here. There is none where the git host decides."""
        role = self.organization.base_role
        if role != NO_ROLE and Repository.objects.filter(FOLLOWS_HOST, pk=self.pk).exists():
            return NO_ROLE
        return role

    @property
    def policy(self) -> Policy:
        return Policy(
            self.level,
            str(self),
            self.policy_url,
            self.memory,
            excluded_paths=tuple(self.excluded_paths),
            review=self.review or None,
        )


class Remote(models.Model):
    """A git remote that identifies a repository, as normalized by `canonical_remote`."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="remotes")
    identity = models.CharField(max_length=500, db_index=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["repository", "identity"], name="remote_is_unique")
        ]

    def __str__(self) -> str:
        return self.identity
