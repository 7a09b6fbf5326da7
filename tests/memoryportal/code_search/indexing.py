"""Short ways to switch the shop's index on, run its queued work, and search it."""

from django.test import TestCase
from django_q.models import OrmQ

from memoryportal.code_search import tasks
from tests.cast import set_policy
from tests.shop import succeeded

REPO = "/api/v1/repos/acme/shop"


def committing():
    """Runs what waits for a commit, which a test's own transaction never makes."""
    return TestCase.captureOnCommitCallbacks(execute=True)


def queued():
    return [task for task in OrmQ.objects.all() if task.func() == tasks.BUILD]


def one_turn():
    (task,) = queued()
    task.delete()
    return tasks.build_next()


def work():
    """Returns how many files were read."""
    count = 0
    while queued():
        count += one_turn()
    return count


def change_policy(shop, **changes):
    with committing():
        set_policy(shop.cast.admin, shop.cast.shop, **changes)


def push(shop, files):
    with committing():
        return shop.push(files)


def build(shop, files=None):
    shop.push(files or {})
    change_policy(shop, index=True)
    return work()


def search(shop, q, **query):
    return succeeded(shop.client("reader").get(f"{REPO}/search", {"q": q, **query}))


def found(shop, q, **query):
    return [result["path"] for result in search(shop, q, **query)["results"]]
