"""The model-labelled data in benchmarks/data, and the model that the benchmarks run."""

import json
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from facts.ranking.embedding import DEFAULT_MODEL, download

Record = dict[str, Any]


def records(name: str) -> list[Record]:
    lines = (Path(__file__).parent / "data" / f"{name}.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def cited_paths(fact: Record) -> list[str]:
    return [citation.partition(":")[0] for citation in fact["citations"]]


def model_folder() -> Path:
    return download(DEFAULT_MODEL, user_cache_path("memoryportal") / "models")
