"""The registry of apps' user data, through which expiry, export and erasure reach all of it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol, runtime_checkable

from django.db.models import QuerySet

from policies.actors import Actor
from policies.models import Organization, User


class UserDataProvider(Protocol):
    # A plural noun, such as "preferences". It keys the counts in previews and receipts.
    name: str

    def expire(self) -> int:
        """Delete and audit the rows that are past their retention. Returns how many."""

    def count_older(self, organizations: QuerySet[Organization], days: int) -> int:
        """How many live rows a retention of `days` would delete."""

    def count_own(self, user: User) -> int:
        """How many `erase_own` would delete."""

    def export_own(self, user: User) -> Iterator[Mapping[str, object]]:
        """The user's rows, one JSON object each. The caller audits the export."""

    def erase_own(self, actor: Actor) -> int:
        """Delete and audit all of the actor's rows. Returns how many."""


class ErasureNote(NamedTuple):
    """A sentence about what else an erasure deletes or, with `stays`, about what it keeps."""

    text: str
    stays: bool = False


Exporter = Callable[[User], Iterable[Mapping[str, object]]]


@runtime_checkable
class Expiring(Protocol):
    """A provider whose rows expire by their `last_used_at` and `organization`."""

    def overdue(self, in_days: int) -> QuerySet[Any]:
        """The rows that `expire` would delete in so many days."""

    def expire_in(self, organizations: Collection[Organization]) -> int:
        """As `expire`, for these organizations alone."""


_registered: dict[str, UserDataProvider] = {}
_exporters: list[Exporter] = []
_note_writers: list[Callable[[User], Iterable[ErasureNote]]] = []


def register(provider: UserDataProvider) -> None:
    _registered[provider.name] = provider


def providers() -> list[UserDataProvider]:
    return list(_registered.values())


def expire_before_change(organizations: Collection[Organization]) -> None:
    """Delete what is overdue, which a longer retention would otherwise bring back."""
    for provider in providers():
        if isinstance(provider, Expiring):
            provider.expire_in(organizations)


def register_kept(exporter: Exporter) -> None:
    """Add lines to a user's export for data that erasure keeps. Each has its own `type`."""
    _exporters.append(exporter)


def kept_lines(user: User) -> Iterator[Mapping[str, object]]:
    for exporter in _exporters:
        yield from ({"version": 1, "user": user.username, **line} for line in exporter(user))


def register_erasure_notes(writer: Callable[[User], Iterable[ErasureNote]]) -> None:
    _note_writers.append(writer)


def erasure_notes(user: User, *, stays: bool) -> list[str]:
    return [note.text for writer in _note_writers for note in writer(user) if note.stays == stays]
