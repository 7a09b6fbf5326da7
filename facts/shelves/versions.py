"""Keeping each process's catalogs in step with the database, by one version number a shelf."""

import threading
from collections import OrderedDict
from typing import Any
from uuid import UUID

from django.db.models import Func, IntegerField, Q, QuerySet

from facts import semantics
from facts.delivery.text import estimate_tokens
from facts.models import Memory, MemoryKind, Shelf, Status
from facts.ranking.documents import Document, document_text
from facts.ranking.segments import SEGMENT_SIZE
from facts.shelves.catalog import Catalog, Entry
from policies.models import Repository, User
from policies.prepared import prepared

# The catalogs that were used longest ago are dropped past this many memories in all.
KEPT_MEMORIES = 50_000
KEPT_CATALOGS = 2_000
ADDED_AT_ONCE = 4 * SEGMENT_SIZE
FIELDS = (
    "id", "kind", "status", "subject", "fact", "reason", "paths", "applies_to",
    "weight", "pinned", "approved", "embedding__model", "embedding__vectors",
)  # fmt: skip

Home = Repository | User

_catalogs: OrderedDict[tuple[UUID, str], Catalog] = OrderedDict()
_keeping = threading.Lock()


def on_shelf(home: Home) -> dict[str, Any]:
    """The filter that selects a shelf, and its memories."""
    return {"repository" if isinstance(home, Repository) else "owner": home}


def next_version(home: Home, *, removal: bool = False) -> int:
    """Call inside `audited()` for any change that ranking can see, and stamp the rows with it."""
    shelf = _shelf_of(home) or Shelf(**on_shelf(home))
    shelf.version += 1
    if removal:
        shelf.last_removal = shelf.version
    shelf.save(update_fields=["version", "last_removal"] if shelf.pk else None)
    return shelf.version


def shelve(memory: Memory) -> None:
    """Save a memory that was read inside this `audited()` block, or is new."""
    memory.shelf_version = next_version(memory.home)
    memory.save()


def size_of(home: Home) -> int:
    """Overdue and pending memories count too."""
    return _sizes(*_home_ids(home))[0]


def has_text(home: Home, text_key: str) -> bool:
    return bool(_with_text(*_home_ids(home), text_key))


def catalog_of(home: Home, earlier: Catalog | None = None) -> Catalog:
    """The shelf as it is now. Call it before a transaction writes, since that may roll back.

    `earlier` is one of the same shelf, to go on from if this process has dropped its own.
    """
    shelf = _shelf_of(home)
    if shelf is None:
        return Catalog()
    key = (shelf.key, semantics.model_key())
    catalog = _catalogs.get(key) or earlier or Catalog()
    if catalog.version < shelf.version:
        catalog = _caught_up(catalog, shelf, home)
    _keep(key, catalog)
    return catalog


def _shelf_of(home: Home) -> Shelf | None:
    return next(iter(_shelves(*_home_ids(home))), None)


def _home_ids(home: Home) -> tuple[int | None, int | None]:
    return (home.pk, None) if isinstance(home, Repository) else (None, home.pk)


def _at_home(repository_id: int | None, owner_id: int | None) -> Q:
    return Q(owner=owner_id) if repository_id is None else Q(repository=repository_id)


@prepared
def _shelves(repository_id: int | None, owner_id: int | None) -> QuerySet[Shelf]:
    return Shelf.objects.filter(_at_home(repository_id, owner_id))


@prepared
def _sizes(repository_id: int | None, owner_id: int | None) -> QuerySet[Memory, int]:
    # `count()` would run the query, where this has to return it.
    size = Func("pk", function="COUNT", output_field=IntegerField())
    return Memory.objects.filter(_at_home(repository_id, owner_id)).values_list(size, flat=True)


@prepared
def _with_text(repository_id: int | None, owner_id: int | None, key: str) -> QuerySet[Memory, int]:
    alike = Memory.objects.filter(_at_home(repository_id, owner_id), text_key=key)
    return alike.values_list("pk", flat=True)


@prepared
def _changed(repository_id: int | None, owner_id: int | None, since: int) -> QuerySet[Memory, Any]:
    changed = Memory.objects.filter(_at_home(repository_id, owner_id), shelf_version__gt=since)
    return changed.values_list(*FIELDS, named=True)


def _caught_up(catalog: Catalog, shelf: Shelf, home: Home) -> Catalog:
    removed: set[int] = set()
    if catalog.entries and shelf.last_removal > catalog.version:
        ids = Memory.objects.filter(**on_shelf(home)).values_list("id", flat=True)
        removed = catalog.entries.keys() - set(ids)
    model = semantics.model_key()
    rows = _changed(*_home_ids(home), catalog.version)
    # In steps, or a large shelf's vectors would all be in memory twice.
    while True:
        added = [_catalogued(row, model) for row in rows[:ADDED_AT_ONCE]]
        catalog, removed = catalog.updated(shelf.version, added, removed), set()
        del rows[:ADDED_AT_ONCE]
        if not rows:
            return catalog


def _catalogued(row: Any, model: str) -> tuple[Entry, Document]:
    paths = tuple(row.paths.split("\n")) if row.paths else ()
    is_fact = row.kind == MemoryKind.FACT
    entry = Entry(
        id=row.id,
        is_served=row.status == Status.ACTIVE or (is_fact and row.status == Status.REPLACED),
        standing=row.weight + 3 * row.pinned + row.approved / 2,
        tokens=estimate_tokens(f"- [] {row.subject}: {row.fact}"),
        paths=paths,
        applies_to=tuple(row.applies_to),
    )
    vector = statement_vector = None
    if row.embedding__model == model:
        vector, statement_vector = semantics.Vectors(model, row.embedding__vectors).rows()
    text = document_text(row.subject, row.fact, row.reason, paths)
    return entry, Document(row.id, text, vector, row.fact, statement_vector)


def _keep(key: tuple[UUID, str], catalog: Catalog) -> None:
    with _keeping:
        known = _catalogs.get(key)
        if known is None or known.version < catalog.version:
            _catalogs[key] = catalog
        _catalogs.move_to_end(key)
        while known is not catalog and len(_catalogs) > 1 and _is_crowded():
            _catalogs.popitem(last=False)


def _is_crowded() -> bool:
    held = sum(len(catalog.entries) for catalog in _catalogs.values())
    return held > KEPT_MEMORIES or len(_catalogs) > KEPT_CATALOGS
