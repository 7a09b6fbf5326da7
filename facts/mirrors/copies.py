"""Keeping this node's copies in step with the mirrors that all nodes share."""

import time
from contextlib import suppress
from uuid import UUID

from django.conf import settings

from facts.mirrors import syncing
from facts.mirrors.git import BareMirror, FetchError
from facts.mirrors.reading import BACK_OFF
from facts.models import Mirror

# Not the row's error, which a recall also sets when a fetch outlasts its short wait.
_resting_until: dict[UUID, float] = {}


def behind() -> list[Mirror]:
    """Those of which another node has fetched more than this one has. Failing ones come last."""
    fetched = Mirror.objects.filter(generation__gt=0).only("key", "generation").order_by("error")
    return [mirror for mirror in fetched if not syncing.is_current(mirror)]


def catch_up() -> None:
    """Fetch before a recall has to, while the host is known to answer."""
    for known in behind():
        if time.monotonic() < _resting_until.get(known.key, 0):
            continue
        for mirror in Mirror.objects.filter(key=known.key):
            try:
                syncing.sync(mirror, settings.FETCH_TIMEOUT)
            except FetchError:
                _resting_until[known.key] = time.monotonic() + BACK_OFF.total_seconds()


def remove_orphans() -> None:
    """Delete the copies of mirrors that were removed or given another URL."""
    folders = list(syncing.mirrors_folder().glob("*/"))
    wanted = {str(key) for key in Mirror.objects.values_list("key", flat=True)}
    for folder in folders:
        if folder.name not in wanted:
            # Another process of this node may be doing the same.
            with suppress(FileNotFoundError):
                BareMirror(folder).remove()
