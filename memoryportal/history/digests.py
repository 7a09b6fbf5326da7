"""Telling which files have changed since a checkpoint, without keeping their content."""

from collections.abc import Iterable, Mapping
from hashlib import sha256

from facts.citations import Tree

# By path. A file that the tree cannot read has ABSENT. One that nobody looked at has no entry.
Digests = Mapping[str, str]
ABSENT = ""


def digests_in(tree: Tree, paths: Iterable[str]) -> dict[str, str]:
    found = dict.fromkeys(paths, ABSENT)
    return found | {path: _digest(content) for path, content in tree.read_many(found)}


def state_of(before: str | None, now: str | None) -> str:
    if before is None or now is None or before == now == ABSENT:
        return "unchecked"
    if before == now:
        return "unchanged"
    return "missing" if now == ABSENT else "changed"


def _digest(content: bytes) -> str:
    # Another clone may have checked the same commit out with other line endings.
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:32]
