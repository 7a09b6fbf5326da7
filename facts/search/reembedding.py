"""Background work for the embedding model: getting it, and embedding what lacks its vectors."""

import logging
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from audit.chain import audited
from facts.actions import steps
from facts.mirrors.processes import locked
from facts.models import Memory
from facts.models.memory import MemoryQuerySet
from facts.search import semantics
from facts.search.versions import next_version

logger = logging.getLogger(__name__)

EMBEDDED_AT_ONCE = 200
LONGEST_PAUSE = 6 * 3600
DOWNLOAD = (
    "import pathlib, sys; from facts.ranking.embedding import download; "
    "download(sys.argv[1], pathlib.Path(sys.argv[2]))"
)


def download_model() -> bool:
    """Download the model if it is missing; true if this call did. Failures back off."""
    if not semantics.is_wanted() or semantics.model_folder():
        return False
    with suppress(TimeoutError), locked(semantics.models_folder() / ".download.lock", 0):
        return _is_time_to_try() and _try_download()
    return False


def forget_failed_downloads() -> None:
    _failures().unlink(missing_ok=True)


def _failures() -> Path:
    """One byte for each failure in a row, so that all processes of a node back off together."""
    return semantics.models_folder() / ".failures"


def _is_time_to_try() -> bool:
    if not _failures().exists():
        return True
    record = _failures().stat()
    return time.time() - record.st_mtime > min(15 * 2.0 ** min(record.st_size, 20), LONGEST_PAUSE)


def _try_download() -> bool:
    """In a process of its own: the hub's client logs every retry, and keeps 60 MB once loaded."""
    model, folder = settings.EMBEDDING_MODEL, semantics.models_folder()
    command = [sys.executable, "-P", "-c", DOWNLOAD, model, folder]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    if done.returncode:
        if not _failures().exists():
            logger.warning(
                "The model %s cannot be downloaded, so ranking is by keyword until it can. To stop "
                "trying, set MEMORYPORTAL_EMBEDDING_MODEL to a folder that holds one, or to off. "
                "The cause: %s",
                model,
                _cause(done.stderr) or f"the download ended with status {done.returncode}.",
            )
        with _failures().open("a") as record:
            record.write(".")
    return not done.returncode


def _cause(stderr: str) -> str:
    """The first and the last error of a traceback, without the password of a proxy."""
    errors = re.findall(r"^[\w.]+(?:Error|Exception|Timeout|Enabled)\b.*", stderr, re.MULTILINE)
    lines = dict.fromkeys(errors[:1] + errors[-1:] or stderr.splitlines()[-1:])
    return "; then ".join(re.sub(r"//\S*@", "//***@", line)[:300] for line in lines)


def backlog() -> MemoryQuerySet:
    return Memory.objects.exclude(embedding__model=semantics.model_key())


def embed_backlog(seconds: float) -> int:
    """Returns how many were embedded. It stops after `seconds`, and the next run goes on."""
    if not semantics.model_folder():
        return 0
    deadline, count = time.monotonic() + seconds, 0
    for batch in backlog().select_related("repository", "owner").in_batches(EMBEDDED_AT_ONCE):
        if time.monotonic() >= deadline or not semantics.embedder():
            break
        _embed(batch)
        count += len(batch)
    return count


def _embed(batch: list[Memory]) -> None:
    vectors = [semantics.vectors_for(one.subject, one.fact, one.path_list) for one in batch]
    with audited():
        versions = {parent: next_version(parent) for parent in {memory.parent for memory in batch}}
        for memory, made in zip(batch, vectors, strict=True):
            unedited = Memory.objects.filter(pk=memory.pk, revision=memory.revision)
            if unedited.update(shelf_version=versions[memory.parent]):
                steps.save_vectors(memory, made)
