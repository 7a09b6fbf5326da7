"""What a store says back about its citations, so that a wrong line number is noticed at once."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from facts.citations import Evidence
from facts.delivery.diff import CUT
from facts.ranking.terms import terms
from facts.types import Json

# Of a longer citation, half of these are taken from its start and half from its end.
ECHOED_LINES = 6
ECHOED_LINE_LENGTH = 160
MISMATCH_WARNING = (
    "The cited lines share no word with the sentence, so check the line numbers. If they are "
    "wrong, store it again with the right ones."
)


def echo(evidence: Sequence[Evidence]) -> list[Json]:
    """Each cited range with its first and last lines, as `12: text`."""
    return [
        {"path": item.path, "start": item.start, "end": item.end, "lines": _numbered(item)}
        for item in evidence
        if item.start
    ]


def is_mismatch(sentence: str, evidence: Sequence[Evidence]) -> bool:
    """Whether the sentence shares no search term with the cited lines or their paths."""
    # Of a whole file no text is kept, so there is nothing to compare.
    if not evidence or not all(item.start for item in evidence):
        return False
    texts = ("\n".join([_without_suffix(item.path), *item.lines]) for item in evidence)
    return set(terms(sentence)).isdisjoint(terms("\n".join(texts)))


def _without_suffix(path: str) -> str:
    return path.removesuffix(PurePosixPath(path).suffix)


def _numbered(item: Evidence) -> list[str]:
    lines = [
        f"{number}: {line.strip()}".rstrip()
        for number, line in enumerate(item.lines, item.start or 1)
    ]
    if len(lines) > ECHOED_LINES + 1:
        lines[ECHOED_LINES // 2 : -ECHOED_LINES // 2] = [CUT]
    return [
        line if len(line) <= ECHOED_LINE_LENGTH else line[:ECHOED_LINE_LENGTH] + CUT
        for line in lines
    ]
