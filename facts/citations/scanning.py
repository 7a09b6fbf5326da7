"""One pass over a tree that serves any number of citations.

The pass costs the same however many citations there are. `git grep` and the line index cost more
for each one, so they narrow down the files only when there are few.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from struct import pack
from zlib import crc32

from facts.citations.evidence import Evidence
from facts.citations.git import ENTRY_BYTES, BlobCache
from facts.citations.source import SourceFile, hashed_bytes, loose_lines, short_hashes
from facts.citations.trees import GitTree, Tree, WorkingTree
from facts.decoding import as_utf8

# A line that occurs in more files than this is too common to identify one.
_COMMON = 25
_SMALL_TREE = 500
_FEW_WORDS = 24
_WORD = re.compile(r"\w{3,}", re.ASCII)
_DISTINCTIVE = 10
# The lines around a citation move as a run, so in a long file every few lines are enough to try.
_STRIDE = 4
_SHORT_FILE = 60
# The most that one call reads into the line index. Past it, `git grep` picks the files.
MAX_UNINDEXED_BYTES = 16 * 1024 * 1024

# The line index: the hashes of each file's lines by blob id, so that a capture reads few files.
_line_index = BlobCache(24 * 1024 * 1024)

Visitor = Callable[[SourceFile], None]


def scan(
    tree: Tree, wanted: Sequence[tuple[Evidence, Visitor]], hashes: Iterable[int] = ()
) -> dict[int, list[str]]:
    """Call each visitor on files with its evidence's longest line. Return paths by rare hash."""
    visitors: dict[bytes, list[Visitor]] = defaultdict(list)
    for item, visitor in wanted:
        visitors[_search_line(item)].append(visitor)
    lines, rare = set(visitors), set(hashes)
    paths_by_hash: dict[int, list[str]] = defaultdict(list)
    paths = _candidates(tree, [item for item, _ in wanted], edited=bool(rare)) if wanted else ()
    # ASCII is found without working out each file's encoding, which is slow.
    searchable = hashed_bytes if all(map(bytes.isascii, lines)) else as_utf8
    for path, data in tree.read_many(paths):
        keys = loose_lines(searchable(data))
        for number in _among(rare, keys) if rare else ():
            paths_by_hash[number].append(path)
            if len(paths_by_hash[number]) > _COMMON:
                rare.remove(number)
                del paths_by_hash[number]
        if present := lines.intersection(keys):
            source = SourceFile(path, data)
            for line in sorted(present):
                for visitor in visitors[line]:
                    visitor(source)
    return paths_by_hash


def _search_line(evidence: Evidence) -> bytes:
    return loose_lines(evidence.longest_key)[0]


def _among(hashes: set[int], keys: list[bytes]) -> Collection[int]:
    if len(keys) > _SHORT_FILE and hashes.isdisjoint(short_hashes(keys[::_STRIDE])):
        return ()
    return hashes.intersection(short_hashes(keys))


def _candidates(tree: Tree, evidence: Sequence[Evidence], edited: bool) -> list[str]:
    """The files that may contain the cited text or, if `edited`, an edited version of it."""
    if not isinstance(tree, GitTree | WorkingTree):
        return tree.paths()
    if isinstance(tree, GitTree) and not edited and len(evidence) <= _FEW_WORDS:
        indexed = _files_with_lines(tree, {_search_line(item) for item in evidence})
        if indexed is not None:
            return indexed
    names = tree.names()
    if len(names) <= _SMALL_TREE or len(evidence) > _FEW_WORDS:
        return sorted(names)
    # Git finds no words in UTF-16, and the copies of such a file are likely to be UTF-16 too.
    if any(b"\0" in data for _, data in tree.read_many({item.path for item in evidence})):
        return sorted(names)
    words = [_words(item, edited) for item in evidence]
    if not all(words) or sum(map(len, words)) > _FEW_WORDS:
        return sorted(names)
    found = tree.paths_containing({word.encode() for some in words for word in some})
    if edited:
        endings = tuple(f"/{item.path.rpartition('/')[2]}" for item in evidence)
        found.update(name for name in names if f"/{name}".endswith(endings))
    return sorted(found)


def _words(evidence: Evidence, edited: bool) -> list[str]:
    """Words to grep for: the longest, which every copy has, and if `edited` the next two."""
    words = sorted(dict.fromkeys(_WORD.findall("\n".join(evidence.lines))), key=len, reverse=True)
    return words[:1] + [word for word in words[1:3] if edited and len(word) >= _DISTINCTIVE]


def _files_with_lines(tree: GitTree, lines: Collection[bytes]) -> list[str] | None:
    """The paths of all files with any of these `loose_lines`, and a few false positives.

    None if too much of the tree has yet to be read.
    """
    known, unknown, size = {}, {}, 0
    for path, id in tree.blob_ids():
        if (hashes := _line_index.get(id)) is not None:
            known[path] = hashes
        elif blob := tree.blob(path):
            unknown[path] = id
            size += blob.size + ENTRY_BYTES
            if size > MAX_UNINDEXED_BYTES:
                return None
    for path, data in tree.read_many(unknown):
        known[path] = _packed(set(loose_lines(as_utf8(data))))
        _line_index.keep(unknown[path], known[path])
    needles = [_packed([line]) for line in lines]
    return sorted({path for one in needles for path, hashes in known.items() if one in hashes})


def _packed(lines: Collection[bytes]) -> bytes:
    return pack(f"{len(lines)}I", *map(crc32, lines))
