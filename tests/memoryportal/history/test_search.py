import pytest

from memoryportal.history import search
from tests.cast import api
from tests.memoryportal.history.conftest import SESSIONS, History
from tests.shop import succeeded


@pytest.mark.parametrize("few", [0, search.FEW])
def test_it_finds_words_identifiers_and_japanese(cast, history, monkeypatch, few):
    monkeypatch.setattr(search, "FEW", few)
    history.save("one", goals="Retrying uploads to github", details="Calls money.to_cents().")
    history.save("two", goals="認証トークンの更新を修正した", files=["api/pageSize.ts"])
    History(api(cast.reader, "cli")).save("theirs", goals="Retrying")
    for query, expected in {
        "retry UPLOAD": ["one"],
        "to_cents": ["one"],
        "GitHub": ["one"],
        "page_size": ["two"],
        "トークン": ["two"],
        "認証 修正": ["two"],
        "walrus": ["two", "one"],
        "retry 認証": [],
        "page_count": [],
        "%": [],
    }.items():
        assert history.found(query) == expected, query


def test_it_filters_by_repository_and_time_and_pages(history):
    history.save("old", created_at="2020-01-15")
    history.save("loose", repo=None)
    history.save("new")
    assert history.found(repo="acme/shop") == ["new", "old"]
    assert history.found("walrus", repo="ACME/shop", since="7d") == ["new"]
    assert history.found(since="2020-01-01", until="2020-02-01") == ["old"]
    first = succeeded(history.client.get(SESSIONS, {"per_page": 2}))
    second = succeeded(history.client.get(first["next"]))
    assert [one["id"] for one in first["results"] + second["results"]] == ["new", "loose", "old"]
    assert second["next"] is None


def test_a_replaced_plan_is_no_longer_found(history):
    history.save(goals="Otter.", plan="Otter and narwhal.")
    assert history.found("narwhal") == ["work"]
    history.save(goals="Go on.", plan="Seal.")
    assert (history.found("narwhal"), history.found("otter seal")) == ([], ["work"])
