from django.db import models


class KeyMark(models.Model):
    """A single row, by which a node can tell that it has the secret key of this database."""

    fingerprint = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.fingerprint[:8]
