"""Digests of cited code: what an export says of it, and whether a tree still has that code."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from facts.citations import Citation, Evidence, InvalidCitation, Tree, capture
from facts.citations.capturing import with_twins
from facts.citations.source import is_binary, short_hash, short_hashes, squeeze

# A line that is more common than this leads nowhere.
MAX_LEADS = 50

Anchor = tuple[int, int]
Found = tuple[Evidence, ...] | InvalidCitation


@dataclass(frozen=True)
class Claim:
    """A cited place, and what a file says stood there."""

    place: Citation
    digest: str = ""
    # The hash of its longest line, and how far down that is. With it, moved code can be found.
    anchor: Anchor | None = None


def anchor_of(evidence: Evidence) -> Anchor | None:
    """None for text that had copies: one of those would be mistaken for it once it is edited."""
    if evidence.start is None or evidence.twins or evidence.crowd is not None:
        return None
    keys = squeeze("\n".join(evidence.lines).encode())
    return short_hash(evidence.longest_key), keys.index(evidence.longest_key)


def vouches(claims: Sequence[Claim], evidence: Sequence[Evidence]) -> bool:
    return [claim.digest for claim in claims] == [item.digest for item in evidence]


def find(tree: Tree, facts: Sequence[Sequence[Claim]]) -> list[Found]:
    """For each fact, the code that it cites today, or why there is none.

    That is the code with the claimed digests if the tree has it, and else whatever stands at the
    cited lines. `vouches` tells which. It takes two passes over the tree at most.
    """
    files = _CitedFiles(tree)
    today = {claim: files.at(claim.place) for claims in facts for claim in claims}
    astray = [claim for claim, found in today.items() if claim.anchor and not _fits(claim, found)]
    moved = today | dict(_moved(tree, files, astray))
    whole = [claims for claims in facts if all(_fits(claim, moved[claim]) for claim in claims)]
    fitting = {c: item for cs in whole for c in cs if isinstance(item := moved[c], Evidence)}
    captured = dict(zip(fitting, with_twins(tree, list(fitting.values())), strict=True))
    return [
        tuple(captured[claim] for claim in claims)
        if all(claim in captured for claim in claims)
        else _together(today[claim] for claim in claims)
        for claims in facts
    ]


def _fits(claim: Claim, found: Evidence | InvalidCitation) -> bool:
    return isinstance(found, Evidence) and found.digest == claim.digest


def _together(parts: Iterable[Evidence | InvalidCitation]) -> Found:
    evidence = []
    for part in parts:
        if isinstance(part, InvalidCitation):
            return part
        evidence.append(part)
    return tuple(evidence)


def _moved(
    tree: Tree, files: "_CitedFiles", claims: Sequence[Claim]
) -> Iterator[tuple[Claim, Evidence]]:
    """Those whose code now stands in exactly one other place."""
    leads = _lines_with(tree, {claim.anchor[0] for claim in claims if claim.anchor})
    for claim in claims:
        place, (line_hash, offset) = claim.place, claim.anchor or (0, 0)
        length = (place.end or 0) - (place.start or 0)
        tried = (
            files.at(Citation(path, number - offset, number - offset + length))
            for path, number in (leads[line_hash] if len(leads[line_hash]) <= MAX_LEADS else ())
        )
        matches = list(islice((found for found in tried if _fits(claim, found)), 2))
        if len(matches) == 1 and isinstance(matches[0], Evidence):
            yield claim, matches[0]


def _lines_with(tree: Tree, hashes: Collection[int]) -> dict[int, list[tuple[str, int]]]:
    leads: dict[int, list[tuple[str, int]]] = defaultdict(list)
    for path, data in tree.read_many(tree.paths() if hashes else ()):
        for number, found in enumerate(short_hashes([] if is_binary(data) else squeeze(data)), 1):
            if found in hashes and len(leads[found]) <= MAX_LEADS:
                leads[found].append((path, number))
    return leads


class _CitedFiles:
    """A tree that lists no files, so that a capture reads the cited one and searches no other."""

    def __init__(self, tree: Tree) -> None:
        self.commit = None
        self._tree, self._read = tree, lru_cache(maxsize=8)(tree.read)

    def at(self, place: Citation) -> Evidence | InvalidCitation:
        try:
            return capture(self, [place])[0]
        except InvalidCitation as error:
            return error

    def paths(self) -> list[str]:
        return []

    def read(self, path: str) -> bytes | None:
        return self._read(path)

    def read_many(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        return self._tree.read_many(paths)

    def refusal(self, path: str) -> InvalidCitation:
        return self._tree.refusal(path)
