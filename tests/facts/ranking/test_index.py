from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facts.ranking import segments
from facts.ranking.documents import memory_vectors
from facts.ranking.index import Document, Index, document_text

MEMORIES = {
    "money": ("Money", "Monetary amounts are stored as integer minor units.", ["billing/money.py"]),
    "pnpm": ("Packages", "Use pnpm, not npm.", ["package.json"]),
    "points": ("有効期限", "ポイントは12か月で失効する。", ["services/loyalty/points.go"]),
    "cache": ("缓存", "所有缓存键都必须设置过期时间。", ["cache.go"]),
}


@pytest.fixture(scope="module")
def hybrid(embedder):
    documents = []
    for key, (subject, fact, paths) in MEMORIES.items():
        vector, statement = memory_vectors(embedder, subject, fact, paths)
        text = document_text(subject, fact, paths=paths)
        documents.append(Document(key, text, vector, fact, statement))
    return Index(documents)


def scored(index, query, vector=None):
    return dict(zip(index.ids, index.scores(query, vector).tolist(), strict=True))


def keyword_index(*texts):
    return Index([Document(number, text) for number, text in enumerate(texts)])


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("which datatype holds a price", "money"),
        ("when do rewards run out for loyal customers", "points"),
        ("过期", "cache"),
    ],
)
def test_the_fitting_memory_comes_first(hybrid, embedder, query, expected):
    scores = scored(hybrid, query, embedder.embed([query])[0])
    assert max(scores, key=scores.get) == expected


def test_an_unrelated_query_scores_nothing(hybrid, embedder):
    query = "giraffes eat acacia leaves"
    assert not hybrid.scores(query, embedder.embed([query])[0]).any()


def test_a_document_without_a_vector_matches_by_keyword(hybrid, embedder):
    index = hybrid.updated([Document("new", "Deploy with Argo.")], ())
    assert scored(index, "argo", embedder.embed(["argo"])[0])["new"] > 0


def test_rare_words_outweigh_common_ones():
    scores = scored(keyword_index("test kafka", "test redis", "test go", "other"), "test redis")
    assert scores[1] > scores[0] == scores[2] > scores[3] == 0


def test_empty_indexes_queries_and_documents_are_harmless():
    assert scored(Index([]), "x") == {}
    assert Index([]).near("x", None) == []
    assert scored(keyword_index("", "the"), "") == {0: 0, 1: 0}
    assert keyword_index("", "the").near("", None) == []


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("Use npm, not pnpm.", ["pnpm"]),
        ("Monetary values are kept as whole cents.", ["money"]),
        ("缓存键不需要设置过期时间。", ["cache"]),
        ("Packages are published from CI.", []),
        ("所有提交都需要两位同事审核。", []),
        ("数据库迁移合并后禁止修改。", []),
    ],
)
def test_near_matches_compare_the_sentence_alone(hybrid, embedder, statement, expected):
    assert hybrid.near(statement, embedder.embed([statement])[0]) == expected


def test_near_matches_without_a_model_come_closest_first():
    index = keyword_index("The worker retries 3 times.", "The worker retries 5 times.", "Use tabs.")
    assert index.near("A worker never retries 5 times", None) == [1, 0]
    assert index.near("A worker never retries 5 times", None, limit=1) == [1]


def test_an_update_leaves_the_earlier_snapshot_as_it_was():
    before = keyword_index("kafka", "redis")
    after = before.updated([Document(0, "rabbit")], [1, "unknown"])
    assert scored(after, "kafka redis") == {0: 0}
    assert scored(after, "rabbit")[0] > 0
    assert all(scored(before, "kafka redis").values())


VECTORS = np.random.default_rng(0).random((4, 384), np.float32) - 0.3
VECTORS /= np.linalg.norm(VECTORS, axis=1, keepdims=True)
IDS = st.integers(0, 12)
SENTENCES = st.lists(st.sampled_from(["kafka", "redis", "go", "test", "番号"])).map(" ".join)
MAYBE_VECTOR = st.sampled_from([None, *VECTORS])
DOCUMENTS = st.builds(Document, IDS, SENTENCES, MAYBE_VECTOR, st.none() | SENTENCES, MAYBE_VECTOR)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.lists(DOCUMENTS), st.sets(IDS)), max_size=5), SENTENCES, MAYBE_VECTOR)
def test_any_history_gives_exactly_the_results_of_a_fresh_index(changes, query, vector):
    index, current = Index([]), {}
    with patch.object(segments, "SEGMENT_SIZE", 3):
        for added, removed in changes:
            index = index.updated(added, removed)
            current = {key: each for key, each in current.items() if key not in removed}
            current |= {each.id: each for each in added}
    fresh = Index(reversed(current.values()))
    assert scored(index, query, vector) == scored(fresh, query, vector)
    assert index.near(query, vector, 2) == fresh.near(query, vector, 2)
