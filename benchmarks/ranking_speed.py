"""The index's costs at three sizes, beside the cost of embedding one query.

python -m benchmarks.ranking_speed
"""

import random
import time
from collections.abc import Callable
from statistics import median

import numpy as np
import psutil

from benchmarks.labelled import cited_paths, model_folder, records
from facts.ranking.embedding import Embedder
from facts.ranking.index import Document, Index, document_text

QUERIES = [record["query"] for record in records("queries")]


def milliseconds(call: Callable[[int], object]) -> float:
    times = []
    for turn in range(len(QUERIES)):
        start = time.perf_counter()
        call(turn)
        times.append(time.perf_counter() - start)
    return median(times) * 1000


def synthetic(count: int, dimensions: int) -> list[Document]:
    """Real words in new combinations. Random vectors cost as much to compare as real ones."""
    facts, chance = records("facts"), random.Random(0)
    words = [word for fact in facts for word in fact["fact"].split()]
    vectors = np.random.default_rng(0).standard_normal((count, dimensions), np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    documents = []
    for number, vector in enumerate(vectors):
        fact, sentence = chance.choice(facts), " ".join(chance.sample(words, 14))
        text = document_text(fact["subject"], sentence, paths=cited_paths(fact))
        documents.append(Document(number, text, vector, sentence, vector))
    return documents


def costs(size: int, embedder: Embedder) -> dict[str, float]:
    documents = synthetic(size + len(QUERIES), embedder.dimensions)
    vectors, extra = embedder.embed(QUERIES), documents[size:]
    start = time.perf_counter()
    index = Index(documents[:size])
    return {
        "build": (time.perf_counter() - start) * 1000,
        "embed": milliseconds(lambda at: embedder.embed([QUERIES[at]])),
        "scores": milliseconds(lambda at: index.scores(QUERIES[at], vectors[at])),
        "near": milliseconds(lambda at: index.near(extra[at].statement or "", extra[at].vector)),
        "add": milliseconds(lambda at: index.updated([extra[at]], ())),
        "remove": milliseconds(lambda at: index.updated([], [at])),
    }


def main() -> None:
    embedder = Embedder(model_folder())
    print(f"Process with the model loaded: {psutil.Process().memory_info().rss >> 20} MB")
    for size in (300, 3_000, 30_000):
        figures = "  ".join(f"{name} {cost:.2f}" for name, cost in costs(size, embedder).items())
        print(f"{size:6} documents, median ms:  {figures}")


if __name__ == "__main__":
    main()
