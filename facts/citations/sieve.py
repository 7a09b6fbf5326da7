"""Hashes of the lines of files read before, so that a capture reads only the files that matter.

They are kept by blob id, which names the content: none goes stale, and commits share them.
"""

from collections.abc import Collection
from struct import pack
from threading import Lock
from zlib import crc32

from .source import is_binary, loosely
from .trees import GitTree

# Reading more than this would keep one caller waiting longer than `git grep` keeps several.
LEARNED_AT_ONCE = 16 * 1024 * 1024
KEPT_BYTES = 24 * 1024 * 1024
_ENTRY_BYTES = 200


class Sieve:
    def __init__(self) -> None:
        self._hashes: dict[str, bytes] = {}
        self._size = 0
        self._lock = Lock()

    def sift(self, tree: GitTree, lines: Collection[bytes]) -> list[str] | None:
        """The paths of all files with any of these loose lines, and a few others.

        None if too much of the tree has yet to be read.
        """
        known, unknown, size = {}, {}, 0
        for path, id in tree.blob_ids():
            if (hashes := self._hashes.get(id)) is not None:
                known[path] = hashes
            elif blob := tree.blob(path):
                unknown[path] = id
                size += blob.size + _ENTRY_BYTES
                if size > LEARNED_AT_ONCE:
                    return None
        for path, data in tree.read_many(unknown):
            known[path] = self._learn(unknown[path], data)
        needles = [_packed([line]) for line in lines]
        return sorted({path for one in needles for path, hashes in known.items() if one in hashes})

    def _learn(self, id: str, data: bytes) -> bytes:
        hashes = b"" if is_binary(data) else _packed(set(loosely(data)))
        with self._lock:
            if self._size > KEPT_BYTES:
                self._hashes, self._size = {}, 0
            self._hashes[id] = hashes
            self._size += len(hashes) + _ENTRY_BYTES
        return hashes


def _packed(lines: Collection[bytes]) -> bytes:
    return pack(f"{len(lines)}I", *map(crc32, lines))


sieve = Sieve()
