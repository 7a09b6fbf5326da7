"""Background indexing. All indexes share one worker in short turns, so other tasks still run."""

from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django_q.models import OrmQ
from django_q.tasks import async_task

from facts.mirrors.reading import LONG_WAIT, code_at
from memoryportal.code_search import building
from memoryportal.code_search.models import CodeIndex
from memoryportal.code_search.status import basis_of, last_fetched
from policies.models import Repository

TURN_SECONDS = 30
CLAIM = timedelta(minutes=2)
BUILD = f"{__name__}.build_next"


def build_next() -> int:
    """Work on the index that has waited longest for one turn. Return how many files it read."""
    repository = _next_due()
    index = _claim(repository) if repository else None
    if repository is None or index is None:
        return 0
    count = 0
    try:
        code = last_fetched(repository)
        if code.commit and not (code := code_at(repository, patience=LONG_WAIT)).commit:
            # This node could not fetch it. The schedule tries again.
            return 0
        with suppress(CodeIndex.DoesNotExist):
            count = building.build(index, code, TURN_SECONDS)
    finally:
        CodeIndex.objects.filter(pk=index.pk).update(claimed_until=timezone.now())
    catch_up()
    return count


def catch_up() -> None:
    """Drop disabled indexes, and queue a build if one is outdated. Also runs every minute."""
    building.drop_switched_off()
    waiting = OrmQ.objects.filter(lock__lte=timezone.now())
    if _next_due() and not any(task.func() == BUILD for task in waiting):
        async_task(BUILD)


def on_fetch(repository_id: int, **signal_arguments: object) -> None:
    if Repository.objects.filter(pk=repository_id, index=True).exists():
        catch_up()


def on_policy_change(fields: Collection[str], **signal_arguments: object) -> None:
    if "index" in fields or "excluded_paths" in fields:
        catch_up()


def _next_due() -> Repository | None:
    built = dict(CodeIndex.objects.values_list("repository", "basis"))
    indexed = Repository.objects.filter(index=True).select_related("organization__enterprise")
    in_turn = indexed.order_by(F("code_index__claimed_until").asc(nulls_first=True), "pk")
    return next((one for one in in_turn if built.get(one.pk) != basis_of(last_fetched(one))), None)


def _claim(repository: Repository) -> CodeIndex | None:
    """Lock the index for a build. None while another worker builds: it queues the next turn."""
    now = timezone.now()
    with transaction.atomic():
        # Locked first, or a deletion under way would miss the index that is created here.
        exists = Repository.objects.filter(pk=repository.pk).select_for_update(no_key=True).first()
        if not exists or CodeIndex.objects.filter(claimed_until__gt=now).exists():
            return None
        index, _ = CodeIndex.objects.get_or_create(repository=repository)
        unclaimed = CodeIndex.objects.filter(pk=index.pk).exclude(claimed_until__gt=now)
        return index if unclaimed.update(claimed_until=now + CLAIM) else None
