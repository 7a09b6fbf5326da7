"""mem0, set up as a peer: in process, on the portal's own model file, with no language model.

mem0 lives in an environment of its own, apart from the portal's dependencies:

    python -m venv /tmp/mem0-venv
    /tmp/mem0-venv/bin/pip install mem0ai==2.2.1 fastembed faiss-cpu

`run_mem0` starts this file under that interpreter. It imports nothing of the portal.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

STORES = ("qdrant", "faiss")
_OWNER = "benchmark"
_DIMENSIONS = 384


def run_mem0(
    python: Path, store: str, model: Path, texts: Sequence[str], queries: Sequence[str]
) -> dict[str, Any]:
    """Store each text, then run each query.

    The reply has `found` (for each query, positions in `texts` of the best five), `store_seconds`
    and `search_seconds` (one for each call), and `bm25` (whether mem0's keyword search was on).
    """
    job = {"store": store, "model": str(model), "texts": texts, "queries": queries}
    done = subprocess.run(
        # -P keeps this folder off the path, where its files would shadow other modules.
        [python, "-P", __file__],
        input=json.dumps(job),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    reply: dict[str, Any] = json.loads(done.stdout.splitlines()[-1])
    return reply


def open_mem0(store: str, model: Path, home: Path) -> Any:
    """A `mem0.Memory` that keeps its files in `home`. Only works in mem0's environment."""
    os.environ.update(
        MEM0_TELEMETRY="False",
        MEM0_DIR=str(home),
        ORT_DISABLE_TELEMETRY="1",
        HF_HUB_DISABLE_TELEMETRY="1",
    )
    from unittest.mock import patch

    from mem0 import Memory

    vectors = {"path": str(home / store), "embedding_model_dims": _DIMENSIONS}
    vectors |= {"distance_strategy": "cosine"} if store == "faiss" else {}
    config = {
        "vector_store": {"provider": store, "config": vectors},
        "embedder": {"provider": "fastembed", "config": {"embedding_dims": _DIMENSIONS}},
        # Never called, since every store passes infer=False.
        "llm": {"provider": "openai", "config": {"api_key": "unused"}},
        "history_db_path": str(home / "history.db"),
    }
    # mem0 has no setting for a model in a folder.
    with patch("mem0.embeddings.fastembed.TextEmbedding", return_value=_fastembed(model)):
        return Memory.from_config(config)


def _fastembed(model: Path) -> Any:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    name = "Xenova/all-MiniLM-L6-v2"
    TextEmbedding.add_custom_model(
        name, PoolingType.MEAN, True, ModelSource(hf=name), _DIMENSIONS, "onnx/model_quantized.onnx"
    )
    return TextEmbedding(name, specific_model_path=str(_with_settings(model, name)))


def _with_settings(model: Path, name: str) -> Path:
    """fastembed also reads three small files that the portal does without."""
    from huggingface_hub import hf_hub_download

    for file in ("config.json", "tokenizer_config.json", "special_tokens_map.json"):
        if not (model / file).exists():
            hf_hub_download(name, file, local_dir=model)
    return model


def _work(job: dict[str, Any], home: Path) -> dict[str, Any]:
    memory = open_mem0(job["store"], Path(job["model"]), home)
    positions, found, stores, searches = {}, [], [], []
    for position, text in enumerate(job["texts"]):
        start = time.perf_counter()
        added = memory.add(text, user_id=_OWNER, infer=False)
        stores.append(time.perf_counter() - start)
        positions[added["results"][0]["id"]] = position
    for query in job["queries"]:
        start = time.perf_counter()
        hits = memory.search(query, top_k=5, threshold=0, filters={"user_id": _OWNER})
        searches.append(time.perf_counter() - start)
        found.append([positions[hit["id"]] for hit in hits["results"]])
    bm25 = bool(getattr(memory.vector_store, "_bm25_encoder", None))
    return {"found": found, "store_seconds": stores, "search_seconds": searches, "bm25": bm25}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(_work(json.load(sys.stdin), Path(scratch))))
