"""This process's embedding model, if one is set and has arrived. Without it, keywords rank."""

import hashlib
import logging
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
from django.conf import settings

from facts.ranking import embedding
from facts.ranking.documents import Vector, memory_vectors

logger = logging.getLogger(__name__)

# A task is stated at the start of a prompt, and the time to embed grows with the length.
EMBEDDED_QUERY_LENGTH = 600

T = TypeVar("T")

# The model runs outside Python's lock, so a request's statements can run meanwhile.
pool = ThreadPoolExecutor(4, "embedding")
_loading = threading.Lock()
# By setting, so that the disk is looked at only until the model has arrived.
_loaded: dict[tuple[str, Path], embedding.Embedder | None] = {}


@dataclass(frozen=True)
class Vectors:
    """A memory's two vectors as they are stored, and the key of the model that made them."""

    model: str
    data: bytes

    def rows(self) -> Vector:
        return np.frombuffer(self.data, "<f2").astype(np.float32).reshape(2, -1)


def is_wanted() -> bool:
    return settings.EMBEDDING_MODEL.lower() not in ("", "off")


def models_folder() -> Path:
    return settings.DATA_FOLDER / "models"


def model_folder() -> Path | None:
    return embedding.find(settings.EMBEDDING_MODEL, models_folder()) if is_wanted() else None


def model_key() -> str:
    """Vectors made under another key are ignored, and made again in the background."""
    return hashlib.sha256(settings.EMBEDDING_MODEL.encode()).hexdigest()[:16]


def embedder() -> embedding.Embedder | None:
    setting = (settings.EMBEDDING_MODEL, settings.DATA_FOLDER)
    if setting not in _loaded and (folder := model_folder()):
        with _loading:
            if setting not in _loaded:
                _loaded[setting] = _load(folder)
    return _loaded.get(setting)


def ranking() -> str:
    return "hybrid" if embedder() else "keyword"


def why_keyword_only() -> str:
    """Returns a sentence for the pages, or an empty string if the model is in use."""
    if embedder():
        return ""
    if not is_wanted():
        cause = "MEMORYPORTAL_EMBEDDING_MODEL is off."
    elif model_folder():
        cause = "the model could not be loaded. The server's log has the cause."
    else:
        cause = (
            "the model has not been downloaded yet. Where the server cannot reach it, the operator "
            "can set MEMORYPORTAL_EMBEDDING_MODEL to a folder that holds one."
        )
    return f"Ranking is by keyword only, because {cause}"


def query_vector(query: str) -> Vector | None:
    model = embedder()
    return model.read(query[:EMBEDDED_QUERY_LENGTH]) if model else None


def start_query_vector(query: str) -> Callable[[], Vector | None]:
    """Embed the query while the caller goes on. The returned function gives the vector."""
    return _started(query_vector, query) if query and embedder() else lambda: None


def vectors_for(subject: str, fact: str, paths: Iterable[str]) -> Vectors | None:
    if model := embedder():
        rows = memory_vectors(model, subject, fact, paths, start=_started)
        return Vectors(model_key(), rows.astype("<f2").tobytes())
    return None


def _started(read: Callable[[str], T], text: str) -> Callable[[], T]:
    """Call `read` in another thread, or in the one that wants its result if none was free."""
    future = pool.submit(read, text)
    return cache(lambda: read(text) if future.cancel() else future.result())


def _load(folder: Path) -> embedding.Embedder | None:
    try:
        return embedding.Embedder(folder)
    except Exception:
        # onnxruntime's errors share no other base, and a damaged model must not stop recall.
        logger.exception("The model in %s cannot be loaded, so ranking is by keyword.", folder)
        return None
