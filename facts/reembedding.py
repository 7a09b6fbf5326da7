"""Background work for the embedding model: getting it, and embedding what lacks its vectors."""

import logging
import time

from django.conf import settings

from audit.chain import audited
from facts import semantics
from facts.actions import steps
from facts.models import Memory
from facts.models.memory import MemoryQuerySet
from facts.ranking import embedding
from facts.shelves.versions import next_version

logger = logging.getLogger(__name__)

EMBEDDED_AT_ONCE = 200


def download_model() -> None:
    if semantics.is_wanted() and not semantics.model_folder():
        try:
            embedding.download(settings.EMBEDDING_MODEL, semantics.models_folder())
        except (OSError, ValueError) as error:
            logger.warning(
                "The model %s is not available (%s), so ranking is by keyword. Set "
                "MEMORYPORTAL_EMBEDDING_MODEL to a folder that holds one, or to off.",
                settings.EMBEDDING_MODEL,
                type(error).__name__,
            )


def backlog() -> MemoryQuerySet:
    return Memory.objects.exclude(embedding__model=semantics.model_key())


def embed_backlog(seconds: float) -> int:
    """Returns how many were embedded. It stops after `seconds`, and the next run goes on."""
    deadline, count, last = time.monotonic() + seconds, 0, 0
    waiting = backlog().select_related("repository", "owner").order_by("pk")
    while semantics.model_folder() and time.monotonic() < deadline:
        batch = list(waiting.filter(pk__gt=last)[:EMBEDDED_AT_ONCE])
        if not batch or not semantics.embedder():
            break
        _embed(batch)
        count, last = count + len(batch), batch[-1].pk
    return count


def _embed(batch: list[Memory]) -> None:
    vectors = [semantics.vectors_for(one.subject, one.fact, one.path_list) for one in batch]
    with audited():
        versions = {home: next_version(home) for home in {memory.home for memory in batch}}
        for memory, made in zip(batch, vectors, strict=True):
            unedited = Memory.objects.filter(pk=memory.pk, revision=memory.revision)
            if unedited.update(shelf_version=versions[memory.home]):
                steps.save_vectors(memory, made)
