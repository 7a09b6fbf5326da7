"""The process's cache of search indexes."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import connection

from facts.search import versions


@pytest.mark.django_db(transaction=True)
def test_threads_that_need_an_index_together_load_it_once(shop, monkeypatch):
    id = shop.remember()
    versions._indexes.clear()
    loads, together = [], threading.Barrier(4, timeout=60)
    load, read_version = versions._refreshed, versions._version_row
    monkeypatch.setattr(versions, "_refreshed", lambda *args: loads.append(1) or load(*args))
    monkeypatch.setattr(versions, "_version_row", lambda of: (read_version(of), together.wait())[0])

    def search(_):
        with closing(connection):
            return list(versions.search_index(shop.cast.shop).entries)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(search, range(4))) == [[id]] * 4
    assert len(loads) == 1
