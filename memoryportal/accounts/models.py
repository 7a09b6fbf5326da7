"""What the identity provider has sent over SCIM."""

import uuid

from django.db import models

from policies.models import User


class Provisioned(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    external_id = models.CharField(max_length=255, blank=True, db_index=True)
    # The `userName` or `displayName` in lower case, since SCIM compares them so.
    key = models.CharField(max_length=255, db_index=True)
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        abstract = True
        ordering = ["created_at", "id"]

    def __str__(self) -> str:
        return self.key


class ProvisionedUser(Provisioned):
    user = models.OneToOneField(User, models.CASCADE, related_name="provisioned")
    attributes = models.JSONField(default=dict)
    # The row outlives a deletion, so that a newcomer with the same name gets another account.
    is_deleted = models.BooleanField(default=False)
    # Providers repeat "active" with every update, which must not undo what an operator did.
    may_reactivate = models.BooleanField(default=False)


class ProvisionedGroup(Provisioned):
    name = models.CharField(max_length=255)
    members = models.ManyToManyField(ProvisionedUser, related_name="groups")

    @property
    def claims(self) -> set[str]:
        """The values by which a team can name this group."""
        return {self.name, self.external_id} - {""}
