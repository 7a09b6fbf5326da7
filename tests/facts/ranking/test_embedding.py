import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import huggingface_hub
import numpy as np
import pytest

from facts.ranking.embedding import Embedder, download, find

TEXTS = ["Use pnpm.", "", "word " * 5000, "郵便番号", "half a pair \ud83d"]


def test_rows_have_unit_length_and_do_not_depend_on_their_batch(embedder):
    together = embedder.embed(TEXTS)
    assert together.dtype == np.float32
    assert np.allclose(np.linalg.norm(together, axis=1), 1)
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda text: embedder.embed([text])[0], TEXTS))
    assert np.array_equal(together, alone)


def test_no_texts_give_no_rows(embedder):
    assert embedder.embed([]).shape == (0, 384)


def test_a_model_can_come_from_any_folder(model_folder, tmp_path):
    assert find(str(model_folder), tmp_path) == model_folder


def test_a_folder_without_a_model_is_explained(tmp_path):
    assert find(str(tmp_path), tmp_path) is None
    with pytest.raises(FileNotFoundError, match=r"needs tokenizer\.json"):
        Embedder(tmp_path)


def serve(monkeypatch, before):
    def fetch(name, file, local_dir):
        before(file)
        (local_dir / file).parent.mkdir(parents=True, exist_ok=True)
        (local_dir / file).write_text(name)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fetch)


def test_a_broken_download_leaves_nothing(monkeypatch, tmp_path):
    def drop_the_weights(file):
        if file.endswith(".onnx"):
            raise ConnectionError

    serve(monkeypatch, drop_the_weights)
    with pytest.raises(ConnectionError):
        download("acme/model", tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_racing_downloads_agree(monkeypatch, tmp_path):
    both = Barrier(2, timeout=10)
    serve(monkeypatch, lambda file: both.wait())
    with ThreadPoolExecutor(2) as pool:
        folders = set(pool.map(download, ["acme/model"] * 2, [tmp_path] * 2))
    assert folders == set(tmp_path.iterdir()) == {find("acme/model", tmp_path)}


def test_a_model_is_downloaded_once(monkeypatch, tmp_path):
    fetched = []
    serve(monkeypatch, fetched.append)
    assert download("acme/model", tmp_path) == download("acme/model", tmp_path)
    assert len(fetched) == 2


def test_a_damaged_download_is_fetched_again(monkeypatch, tmp_path):
    serve(monkeypatch, lambda file: None)
    folder = download("acme/model", tmp_path)
    shutil.rmtree(folder / "onnx")
    download("acme/model", tmp_path)
    assert find("acme/model", tmp_path) == folder
