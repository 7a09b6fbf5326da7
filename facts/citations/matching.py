"""Find the cited text unedited, and tell the cited place from its twins."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from .evidence import Evidence, Twin
from .layout import ends_in_comment, normal_form
from .source import Context, Source, Span, short_hash, skeleton

MAX_PLACES = 1_000
_SAME_FILE = 0.3
# These two only break ties between places whose surroundings are equal.
_SAME_ORDER = 0.002
_SAME_LINE = 0.001


class Place(NamedTuple):
    path: str
    start: int
    end: int
    context: Context
    intact: bool = True


def places(source: Source, evidence: Evidence, rewrapped: bool = False) -> list[Place]:
    """Where the cited characters stand. A place is `intact` if its white space means the same."""
    spans = dict.fromkeys(islice(source.runs(evidence.keys), MAX_PLACES), True)
    if rewrapped and not evidence.literal:
        spans = dict(islice(_rewrapped(source, evidence), MAX_PLACES)) | spans
    found = []
    for span, whole_lines in sorted(spans.items()):
        start, end = source.line_range(span)
        intact = not whole_lines or _reads_the_same(source.text(start, end), evidence)
        if intact or source.keys[span.first : span.stop] == evidence.keys:
            start, end = _with_margins(source, start, end, evidence)
            found.append(Place(source.path, start, end, source.context(span), intact))
    return found


def heir(evidence: Evidence, found: Sequence[Place]) -> Place | None:
    """Pair the old places with today's, best pairs first, and return the citation's partner."""
    own = Twin(short_hash(evidence.path.encode()), evidence.start or 0, evidence.context)
    olds = [*evidence.twins, own]  # last, so that a twin wins a tie
    taken_olds, taken_places = set(), set()
    for _, old, new in sorted(_pairs(olds, found)):
        if old in taken_olds or new in taken_places:
            continue
        if olds[old] is own and _stands_out(evidence, found[new]):
            return found[new]
        if olds[old] is not own:
            taken_olds.add(old)
            taken_places.add(new)
    return None


def _pairs(olds: list[Twin], found: Sequence[Place]) -> Iterator[tuple[float, int, int]]:
    news = [Twin(short_hash(place.path.encode()), place.start, place.context) for place in found]
    old_ranks, new_ranks = _ranks(olds), _ranks(news)
    for i, old in enumerate(olds):
        for j, new in enumerate(news):
            score = old.context.likeness(new.context)
            if old.path == new.path:
                score += _SAME_FILE + _SAME_LINE * (old.line == new.line)
            yield -score - _SAME_ORDER * (old_ranks[i] == new_ranks[j]), i, j


def _ranks(twins: list[Twin]) -> dict[int, tuple[int, int]]:
    """Each place's position among those in its file, and how many those are."""
    totals = Counter(twin.path for twin in twins)
    seen: Counter[int] = Counter()
    ranks = {}
    for index, twin in sorted(enumerate(twins), key=lambda item: item[1].line):
        seen[twin.path] += 1
        ranks[index] = (seen[twin.path], totals[twin.path])
    return ranks


def _stands_out(evidence: Evidence, place: Place) -> bool:
    """Text that was common needs its surroundings to vouch for it."""
    if not evidence.twins:
        return True
    likeness = evidence.context.likeness(place.context)
    home = short_hash(evidence.path.encode())
    if place.path == evidence.path and (evidence.crowd is None or evidence.twins[-1].path != home):
        return True
    if evidence.crowd is None:
        return likeness > 0
    return round(100 * likeness) > evidence.crowd or (likeness == 1 and place.path == evidence.path)


def _reads_the_same(lines: list[str], evidence: Evidence) -> bool:
    if tuple(lines) == evidence.lines:
        return True
    return normal_form(lines, evidence.path, evidence.literal) == evidence.normal_form


def _rewrapped(source: Source, evidence: Evidence) -> Iterator[tuple[Span, bool]]:
    """Rows that hold the cited text with other line breaks, and whether they hold only that."""
    text, offsets = source.flow
    wanted = b"".join(map(skeleton, evidence.keys))
    begin = text.find(wanted) if wanted else -1
    while begin >= 0:
        end = begin + len(wanted)
        span = Span(bisect_right(offsets, begin) - 1, bisect_left(offsets, end))
        if (offsets[span.first], offsets[span.stop]) == (begin, end):
            yield span, True
        elif source.edges(begin, end) == evidence.edges and _contains(source, span, evidence):
            yield span, False
        begin = text.find(wanted, end)


def _contains(source: Source, span: Span, evidence: Evidence) -> bool:
    """Whether the cited text is part of these rows, and has not become part of a comment."""
    rows = normal_form(source.text(*source.line_range(span)), evidence.path)
    head, found, tail = rows.partition(evidence.normal_form)
    fused = (head[-1:] + found[:1], found[-1:] + tail[:1])
    if not found or any(len(pair) == 2 and pair.isalnum() for pair in fused):
        return False
    swallows_tail = bool(tail) and ends_in_comment(found.rpartition("\n")[2])
    return not swallows_tail and not ends_in_comment(head.rpartition("\n")[2])


def _with_margins(source: Source, start: int, end: int, evidence: Evidence) -> tuple[int, int]:
    """Take in the blank lines that the citation began or ended with, where they still stand."""
    for line in evidence.lines:
        if line.strip() or start == 1 or source.lines[start - 2].strip():
            break
        start -= 1
    for line in reversed(evidence.lines):
        if line.strip() or end == len(source.lines) or source.lines[end].strip():
            break
        end += 1
    return start, end
