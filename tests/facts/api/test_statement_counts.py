"""What an agent's two most frequent calls ask the database. Each statement costs every call."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.shop import VERSION_FACT


def statements(call):
    """Returns how many statements read, and how many write. Transaction control is left out."""
    with CaptureQueriesContext(connection) as queries:
        call()
    # Those of `executemany` start with "N times:".
    verbs = [query["sql"].split("times:")[-1].split()[0] for query in queries]
    return verbs.count("SELECT"), verbs.count("INSERT") + verbs.count("UPDATE")


def test_a_recall(shop):
    shop.remember()
    shop.prefer()
    shop.recall()
    assert statements(shop.recall) == (10, 4)


def test_a_store(shop):
    shop.remember()
    shop.recall()
    # SQLite's transaction is the audit lock. PostgreSQL takes it with one more statement.
    lock = 1 if connection.vendor == "postgresql" else 0
    assert statements(lambda: shop.store(**VERSION_FACT)) == (18 + lock, 7)
