"""One pass over a tree that serves any number of citations.

Set look-ups make its cost independent of that number, which that of `git grep` or the sieve is not.
So those narrow the files first only when a few citations are looked for.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from .evidence import Evidence
from .sieve import sift
from .source import Source, is_binary, loosely, short_hashes
from .trees import GitTree, Searchable, Tree

# A line that more files than this share points at none of them.
_COMMON = 25
_SMALL_TREE = 500
_FEW_WORDS = 24
_WORD = re.compile(r"\w{3,}", re.ASCII)
_DISTINCTIVE = 10
# The lines around a citation move as a run, so in a long file every few lines are enough to try.
_STRIDE = 4
_SHORT_FILE = 60

Visitor = Callable[[Source], None]


def scan(
    tree: Tree, wanted: Sequence[tuple[Evidence, Visitor]], hashes: Iterable[int] = ()
) -> dict[int, list[str]]:
    """Show each visitor the files that have its line. Returns the files with each rare hash."""
    visitors: dict[bytes, list[Visitor]] = defaultdict(list)
    for item, visitor in wanted:
        visitors[_telling_line(item)].append(visitor)
    lines, rare = set(visitors), set(hashes)
    holders: dict[int, list[str]] = defaultdict(list)
    paths = _candidates(tree, [item for item, _ in wanted], edited=bool(rare)) if wanted else ()
    for path, data in tree.read_many(paths):
        keys = [] if is_binary(data) else loosely(data)
        for number in _among(rare, keys) if rare else ():
            holders[number].append(path)
            if len(holders[number]) > _COMMON:
                rare.remove(number)
                del holders[number]
        if present := lines.intersection(keys):
            source = Source(path, data)
            for line in sorted(present):
                for visitor in visitors[line]:
                    visitor(source)
    return holders


def _telling_line(evidence: Evidence) -> bytes:
    return loosely(evidence.longest_key)[0]


def _among(hashes: set[int], keys: list[bytes]) -> Collection[int]:
    if len(keys) > _SHORT_FILE and hashes.isdisjoint(short_hashes(keys[::_STRIDE])):
        return ()
    return hashes.intersection(short_hashes(keys))


def _candidates(tree: Tree, evidence: Sequence[Evidence], edited: bool) -> list[str]:
    """The files that can hold the cited text and, if `edited`, those likely to hold it edited."""
    if not isinstance(tree, Searchable):
        return tree.paths()
    if isinstance(tree, GitTree) and not edited and len(evidence) <= _FEW_WORDS:
        sifted = sift(tree, {_telling_line(item) for item in evidence})
        if sifted is not None:
            return sifted
    names = tree.names()
    if len(names) <= _SMALL_TREE or len(evidence) > _FEW_WORDS:
        return sorted(names)
    words = [_words(item, edited) for item in evidence]
    if not all(words) or sum(map(len, words)) > _FEW_WORDS:
        return sorted(names)
    found = tree.holding({word.encode() for some in words for word in some})
    if edited:
        endings = tuple(f"/{item.path.rpartition('/')[2]}" for item in evidence)
        found.update(name for name in names if f"/{name}".endswith(endings))
    return sorted(found)


def _words(evidence: Evidence, edited: bool) -> list[str]:
    """No layout splits a word, so every copy has the longest. An edit may have only the next."""
    words = sorted(dict.fromkeys(_WORD.findall("\n".join(evidence.lines))), key=len, reverse=True)
    return words[:1] + [word for word in words[1:3] if edited and len(word) >= _DISTINCTIVE]
