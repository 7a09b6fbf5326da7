"""One pass over a tree that serves any number of citations."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Protocol

from .source import Source, is_binary, loosely, short_hashes
from .trees import Tree

# A line that many files share points at none of them.
_COMMON = 25


class Seeker(Protocol):
    """Something to look for. It is shown only the files that could hold it."""

    def wanted_line(self) -> bytes | None:
        """A squeezed line whose presence makes a file worth a look."""

    def wanted_hashes(self) -> Iterable[int]:
        """Hashes of lines, two of which make a file worth a look."""

    def visit(self, source: Source, votes: int) -> None:
        """`votes` counts the wanted hashes that the file has."""


def scan(tree: Tree, seekers: Iterable[Seeker]) -> None:
    by_line: dict[bytes, list[Seeker]] = defaultdict(list)
    by_hash: dict[int, list[Seeker]] = defaultdict(list)
    for seeker in seekers:
        if line := seeker.wanted_line():
            by_line[loosely(line)[0]].append(seeker)
        for number in set(seeker.wanted_hashes()):
            by_hash[number].append(seeker)
    if not by_line and not by_hash:
        return
    lines, hashes = set(by_line), set(by_hash)
    seen: dict[int, int] = defaultdict(int)
    for path, data in _texts(tree):
        keys = loosely(data)
        votes: dict[Seeker, int] = defaultdict(int)
        for number in hashes.intersection(short_hashes(keys)) if hashes else ():
            seen[number] += 1
            if seen[number] > _COMMON:
                hashes.remove(number)
            for seeker in by_hash[number]:
                votes[seeker] += 1
        called = {seeker for seeker, count in votes.items() if count > 1}
        called.update(chain.from_iterable(by_line[line] for line in lines.intersection(keys)))
        if called:
            source = Source(path, data)
            for seeker in called:
                seeker.visit(source, votes[seeker])


def _texts(tree: Tree) -> Iterator[tuple[str, bytes]]:
    return ((path, data) for path, data in tree.read_many(tree.paths()) if not is_binary(data))
