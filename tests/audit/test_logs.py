import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from audit import logs


def test_a_log_holds_only_its_events(chain):
    page = logs.page(logs.events_in("b0"), 2, before=8)
    assert ([event.id for event in page.events], page.has_more) == ([6, 4], True)
    assert not logs.page(logs.events_in("b0"), 2, after=6).has_more


def test_a_walk_reads_a_batch_at_a_time(chain, django_assert_num_queries):
    walk = logs.walk(logs.events_in("a"), through=8)
    with django_assert_num_queries(1):
        assert [next(walk).id for _ in range(3)] == [1, 2, 3]
    assert [event.id for event in walk] == [4, 5, 6, 7, 8]


@pytest.mark.parametrize("bound", [{}, {"before": 5}, {"after": 5}])
def test_a_page_is_one_query_along_the_index(chain, bound):
    with CaptureQueriesContext(connection) as queries:
        logs.page(logs.events_in("a"), 3, **bound)
    (query,) = queries
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute(f"EXPLAIN QUERY PLAN {query['sql']}")
        else:
            # With ten rows the planner would rather sort. This asks whether it has to.
            cursor.execute("SET LOCAL enable_sort = off")
            cursor.execute(f"EXPLAIN {query['sql']}")
        plan = str(cursor.fetchall())
    assert not any(step in plan for step in ("SCAN", "TEMP B-TREE", "Sort"))
