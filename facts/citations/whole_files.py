"""Citations of a whole file, which are verified while it exists and has not been rewritten."""

from collections.abc import Iterator, Sequence
from hashlib import sha256

from facts.citations.evidence import MAX_TWINS, SKETCH_SIZE, Evidence
from facts.citations.languages import holds_settings
from facts.citations.source import RENAMED, Sketch, hashed_bytes, short_hash, short_hashes, squeeze
from facts.citations.trees import Tree

_KEPT = 0.5
# Any two workflows share half of their lines, so a renamed file of settings must keep more.
_RENAMED_SETTINGS = 0.8


def _fingerprint(data: bytes) -> tuple[bytes, set[int]]:
    """The content, without white space unless git takes it for binary, and its lines' hashes."""
    keys = list(filter(None, squeeze(hashed_bytes(data))))
    return data if b"\0" in data else b"\n".join(keys), set(short_hashes(keys))


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()[:32]


def file_evidence(path: str, data: bytes) -> Evidence:
    content, hashes = _fingerprint(data)
    return Evidence(
        path, None, None, content=_digest(content), sketch=Sketch.of(hashes, SKETCH_SIZE)
    )


def is_rewritten(file: Evidence, data: bytes) -> bool:
    """Whether half or more of the cited file's lines are gone. Added lines do not count."""
    content, hashes = _fingerprint(data)
    if file.content in (_digest(content), _digest(b"")):
        return False
    # A binary file has no sample, so any change rewrites it.
    return len(hashes.intersection(file.sketch.sample)) <= _KEPT * len(file.sketch.sample)


def with_lookalikes(tree: Tree, files: Sequence[Evidence]) -> list[Evidence]:
    """Record each file's existing copies, so that none is later mistaken for the renamed file."""
    return [
        file._replace(lookalikes=tuple(short_hash(path.encode()) for path in paths[:MAX_TWINS]))
        for file, paths in zip(files, _resembling(tree, files), strict=True)
    ]


def new_names(tree: Tree, files: Sequence[Evidence]) -> Iterator[str | None]:
    """For each file that is gone, the path that it was renamed to, or None."""
    for file, paths in zip(files, _resembling(tree, files), strict=True):
        fresh = [path for path in paths if short_hash(path.encode()) not in file.lookalikes]
        # With more copies than were noted, or no content at all, any match could be an old one.
        is_distinct = len(file.lookalikes) < MAX_TWINS and file.content != _digest(b"")
        yield fresh[0] if fresh and is_distinct else None


def _resembling(tree: Tree, files: Sequence[Evidence]) -> list[list[str]]:
    """For each file, the other files like it, closest first."""
    found: list[list[tuple[float, bool, str]]] = [[] for _ in files]
    index: dict[int | str, list[int]] = {}
    for number, file in enumerate(files):
        index.setdefault(file.content, []).append(number)
        for mark in file.sketch.sample:
            index.setdefault(mark, []).append(number)
    marks = set(index)
    for path, data in tree.read_many(tree.paths() if files else ()):
        content, hashes = _fingerprint(data)
        digest = _digest(content)
        shared = marks.intersection(hashes) | marks.intersection([digest])
        for number in {number for mark in shared for number in index[mark]}:
            file = files[number]
            score = 2.0 if digest == file.content else file.sketch.overlap(hashes)
            least = _RENAMED_SETTINGS if holds_settings(file.path) else RENAMED
            if score >= least and path != file.path:
                other_name = path.rpartition("/")[2] != file.path.rpartition("/")[2]
                found[number].append((-score, other_name, path))
    return [[path for _, _, path in sorted(matches)] for matches in found]
