"""What django-q2 runs. Arguments and results are stored, so they are ids and counts, never text."""

import time
from itertools import takewhile

from django.utils import timezone
from django_q.tasks import async_task

from facts import states
from facts.actions.expiry import sweep
from facts.mirrors import background, copies, syncing
from facts.models import Mirror
from facts.search import reembedding
from policies.isolation import for_each
from policies.models import Repository

# A round of fetches or embedding hands the worker back after this long, so that others get a turn.
ROUND_SECONDS = 240


def expire() -> dict[str, int]:
    return sweep()


def fetch_mirror(repository_id: int) -> None:
    """Fetch it, with whatever else is due in its organization."""
    mirror = Mirror.objects.filter(repository=repository_id)
    mirror.filter(requested_at=None).update(requested_at=timezone.now())
    for organization_id in mirror.values_list("repository__organization", flat=True):
        fetch_organization(organization_id)


def fetch_organization(organization_id: int) -> int:
    return background.fetch_due(organization_id, ROUND_SECONDS)


def fetch_mirrors() -> int:
    """Fetch those that are due. Returns how many this task fetched itself."""
    due = syncing.due_mirrors().values_list("repository__organization", flat=True)
    organization_ids = list(dict.fromkeys(due))
    # Queued as well, so that nobody's turn depends on the hosts of those before them.
    for organization_id in organization_ids[1:]:
        async_task("facts.tasks.fetch_organization", organization_id)
    deadline = time.monotonic() + ROUND_SECONDS
    in_time = takewhile(lambda _: time.monotonic() < deadline, organization_ids)
    count = for_each(in_time, fetch_organization)
    copies.remove_orphans()
    return count


def refresh_states(repository_id: int) -> int:
    found = Repository.objects.select_related("organization__enterprise").filter(pk=repository_id)
    return sum(states.refresh_states(repository) for repository in found)


def refresh_all_states() -> int:
    """Catches up with new facts and changed exclusions, which no fetch announces."""
    return for_each(Repository.objects.values_list("pk", flat=True), refresh_states)


def prepare_model() -> int:
    reembedding.download_model()
    return reembedding.embed_backlog(ROUND_SECONDS)
