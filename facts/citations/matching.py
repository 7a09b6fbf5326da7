"""Find the places in a file where the cited text stands, in any layout."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from facts.citations.evidence import Evidence
from facts.citations.layout import ends_in_comment, normal_form
from facts.citations.source import RENAMED, Context, SourceFile, Span, short_hash, strip_wrap_marks

MAX_PLACES = 1_000


class Place(NamedTuple):
    path: str
    start: int
    end: int
    context: Context
    intact: bool
    in_like_file: bool  # the file has most of what the cited file had
    under_other_name: bool = False  # the enclosing function or class is not the cited one
    beside_cited_block: bool = False  # and the cited one is still in this file


def unmoved_place(source: SourceFile, evidence: Evidence) -> Place | None:
    """The stored place, if its lines and their neighbours are unchanged. This is the fast path."""
    start, end = evidence.start or 0, evidence.end or 0
    # Twins in the cited file are listed first.
    if evidence.twins and evidence.twins[0].path == short_hash(evidence.path.encode()):
        return None
    if not source.keys or tuple(source.text(start, end)) != evidence.lines:
        return None
    if source.neighbours(source.span(start, end)) != evidence.context[:2]:
        return None
    return Place(source.path, start, end, evidence.context, intact=True, in_like_file=True)


def find_places(source: SourceFile, evidence: Evidence, rewrapped: bool = False) -> list[Place]:
    """Every match of the cited text, ignoring white space. `intact` if only layout differs."""
    spans = dict.fromkeys(islice(source.runs(evidence.keys), MAX_PLACES), True)
    if rewrapped and not evidence.strings:
        spans = dict(islice(_rewrapped(source, evidence), MAX_PLACES)) | spans
    found = []
    is_alike = bool(spans) and evidence.sketch.overlap(set(source.hashes)) >= RENAMED
    for span, whole_lines in sorted(spans.items()):
        start, end = source.line_range(span)
        keys = source.keys[span.first : span.stop]
        # If the line breaks are unchanged, an added or removed comma is an edit, not re-wrapping.
        if keys != evidence.keys and _without_commas(keys) == _without_commas(evidence.keys):
            continue
        if whole_lines:
            intact = _reads_the_same(source.text(start, end), evidence)
        else:
            intact = not evidence.twins  # inside a longer line, common text may match by chance
        if intact or not whole_lines or keys == evidence.keys:
            start, end = _with_margins(source, start, end, evidence)
            place = Place(source.path, start, end, source.context(span), intact, is_alike)
            place = _with_names(place, source, span, evidence)
            if not _is_later_copy(place, source, evidence):
                found.append(place)
    return found


def _with_names(place: Place, source: SourceFile, span: Span, evidence: Evidence) -> Place:
    """Returns the place, marked if it is under another name than the citation was."""
    cited = evidence.context.scopes
    if place.context.scopes == cited:
        return place
    names = source.enclosing_names(span.first)
    # The nearest name decides, so a block may gain or lose an `if`, or move to another class.
    if set(names[:1]) & set(cited) or set(cited[:1]) & set(names):
        return place
    is_beside = any(name in source.block_names and name not in names for name in cited[:2])
    return place._replace(under_other_name=True, beside_cited_block=is_beside)


def _is_later_copy(place: Place, source: SourceFile, evidence: Evidence) -> bool:
    """Whether text that had no twins is in another block, and was cut from the cited one."""
    if evidence.twins or not place.beside_cited_block:
        return False
    before, after, _ = evidence.context
    return any(pair == before[:1] + after[:1] for pair in pairwise((*source.hashes, 0)))


def _without_commas(keys: list[bytes]) -> list[bytes]:
    return [key.replace(b",", b"") for key in keys]


def _reads_the_same(lines: list[str], evidence: Evidence) -> bool:
    if tuple(lines) == evidence.lines:
        return True
    return normal_form(lines, evidence.path, evidence.strings) == evidence.normal_form


def _rewrapped(source: SourceFile, evidence: Evidence) -> Iterator[tuple[Span, bool]]:
    """Spans that have the cited text with other line breaks, and whether they have only that."""
    text, offsets = source.unwrapped
    wanted = b"".join(map(strip_wrap_marks, evidence.keys))
    begin = text.find(wanted) if wanted else -1
    while begin >= 0:
        end = begin + len(wanted)
        span = Span(bisect_right(offsets, begin) - 1, bisect_left(offsets, end))
        if (offsets[span.first], offsets[span.stop]) == (begin, end):
            yield span, True
        elif source.edges(begin, end) == evidence.edges and _contains(source, span, evidence):
            yield span, False
        begin = text.find(wanted, end)


def _contains(source: SourceFile, span: Span, evidence: Evidence) -> bool:
    """Whether the cited text is part of these rows, and has not become part of a comment."""
    rows = normal_form(source.text(*source.line_range(span)), evidence.path)
    head, found, tail = rows.partition(evidence.normal_form)
    fused = (head[-1:] + found[:1], found[-1:] + tail[:1])
    if not found or any(len(pair) == 2 and pair.isalnum() for pair in fused):
        return False
    swallows_tail = bool(tail) and ends_in_comment(found.rpartition("\n")[2])
    return not swallows_tail and not ends_in_comment(head.rpartition("\n")[2])


def _with_margins(source: SourceFile, start: int, end: int, evidence: Evidence) -> tuple[int, int]:
    """Extend the range by the blank lines that the citation began or ended with, if still there."""
    for line in evidence.lines:
        if line.strip() or start == 1 or source.lines[start - 2].strip():
            break
        start -= 1
    for line in reversed(evidence.lines):
        if line.strip() or end == len(source.lines) or source.lines[end].strip():
            break
        end += 1
    return start, end
