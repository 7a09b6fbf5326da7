"""One pass over a tree that serves any number of citations.

Set look-ups make its cost independent of that number, which `git grep` is not. It also reads
no excluded file, and works the same on a commit and on a checkout.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable

from .source import Source, is_binary, loosely, short_hashes
from .trees import Tree

# A line that more files than this share points at none of them.
_COMMON = 25

Visitor = Callable[[Source], None]


def scan(
    tree: Tree, wanted: Iterable[tuple[bytes, Visitor]], hashes: Iterable[int] = ()
) -> dict[int, list[str]]:
    """Show each visitor the files that have its line. Returns the files with each rare hash."""
    visitors: dict[bytes, list[Visitor]] = defaultdict(list)
    for line, visitor in wanted:
        visitors[loosely(line)[0]].append(visitor)
    lines, rare = set(visitors), set(hashes)
    holders: dict[int, list[str]] = defaultdict(list)
    for path, data in tree.read_many(tree.paths() if lines else ()):
        keys = [] if is_binary(data) else loosely(data)
        for number in rare.intersection(short_hashes(keys)) if rare else ():
            holders[number].append(path)
            if len(holders[number]) > _COMMON:
                rare.remove(number)
                del holders[number]
        if present := lines.intersection(keys):
            source = Source(path, data)
            for line in present:
                for visitor in visitors[line]:
                    visitor(source)
    return holders
