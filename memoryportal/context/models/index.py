"""A repository's index. All of it derives from the mirror, and can be built again."""

import uuid

from django.db import models

from policies.models import Repository


class CodeIndex(models.Model):
    repository = models.OneToOneField(Repository, models.CASCADE, related_name="code_index")
    # Together they name its contents in each process's cache.
    key = models.UUIDField(default=uuid.uuid4)
    version = models.BigIntegerField(default=0)
    # A digest of the commit, exclusions and model for which the last build ran to its end.
    basis = models.CharField(max_length=64, blank=True)
    files_wanted = models.PositiveIntegerField(default=0)
    # Why that build was refused, if it was.
    refusal = models.TextField(blank=True)
    # One worker builds at a time, and the claim of one that was killed runs out. Once it is in the
    # past, it says when this index last had a turn.
    claimed_until = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"{self.key} at {self.version}"


class IndexedFile(models.Model):
    """Never edited, only replaced. One with no passages was read and found unfit."""

    index = models.ForeignKey(CodeIndex, models.CASCADE, related_name="files")
    path = models.TextField()
    blob = models.CharField(max_length=64)
    # How its passages were cut, and which model made their vectors.
    recipe = models.CharField(max_length=64)

    def __str__(self) -> str:
        return f"file {self.pk}"


class Passage(models.Model):
    file = models.ForeignKey(IndexedFile, models.CASCADE, related_name="passages")
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    text = models.TextField()
    # Little-endian 16-bit floats. Empty without a model.
    vector = models.BinaryField()

    def __str__(self) -> str:
        return f"passage {self.pk}"
