"""Find an edited citation by fuzzy matching. A match counts as changed, never as verified."""

from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from facts.citations.evidence import Evidence
from facts.citations.languages import holds_settings
from facts.citations.parsing import MAX_LINES
from facts.citations.source import (
    Context,
    SourceFile,
    Span,
    indexes_of,
    line_hashes,
    scope_name,
    short_hash,
)

# Fuzzy matching is quadratic, and this much of a region is enough to recognise it.
_COMPARED_BYTES = 2_000
_TRIES = 4
_FITTING_MARGIN = 0.25
SIMILAR = 0.6
_SOME_TEXT = 0.4
# A name that opens more blocks than a getter and its setter do, such as `if`, identifies none.
_NAMESAKES = 3
# How much less alike a text may be, if it is under the cited names.
_NAME_MARGIN = 0.05


class Edit(NamedTuple):
    path: str
    start: int
    end: int
    text: float  # likeness to the cited text, from 0 to 1
    context: float  # likeness to the cited surroundings
    # The lines to report instead, if the match lies outside the cited function and that remains.
    under_same_name: tuple[int, int] | None = None

    @property
    def score(self) -> float:
        return self.text + self.context


def find_edit(source: SourceFile, evidence: Evidence) -> Edit | None:
    """The region of this file that is most likely an edited version of the cited one."""
    finder = _EditFinder(source, evidence)
    spans = set(finder.gaps())
    if not any(map(finder.is_certain, spans)):
        guesses = sorted(set(finder.guesses()), key=lambda span: (-finder.score(span), span))
        for guess in guesses[:_TRIES]:
            is_close = finder.score(guess) >= finder.score(guesses[0]) - _FITTING_MARGIN
            spans.add(finder.fitted(guess) if is_close else guess)
    for span in sorted(spans, key=lambda span: (-finder.score(span), span)):
        if finder.is_plausible(span):
            context = evidence.context.likeness(source.context(span))
            named = finder.in_cited_block(span) or finder.in_enclosing_block(span)
            likeness = (finder.text_likeness(span), context)
            return Edit(
                source.path, *_lines(source, span), *likeness, named and _lines(source, named)
            )
    return None


def _lines(source: SourceFile, span: Span) -> tuple[int, int]:
    start, end = source.line_range(span)
    return start, min(end, start + MAX_LINES - 1)  # so that the region can be cited again


def may_be_edited(source: SourceFile, evidence: Evidence, likeness: float) -> bool:
    """Whether different text has surroundings that match the citation's above `likeness`."""
    return likeness < 1 and _EditFinder(source, evidence).has_better_context(likeness)


class _EditFinder:
    def __init__(self, source: SourceFile, evidence: Evidence) -> None:
        self.source, self.evidence = source, evidence
        self.wanted = b"".join(evidence.keys)[:_COMPARED_BYTES]
        self.scores: dict[Span, float] = {}

    def guesses(self) -> Iterator[Span]:
        """Regions of the cited length, placed by a similar line or by a line of context."""
        return self._spans([*self._by_text(), *self._by_context()])

    def has_better_context(self, likeness: float) -> bool:
        for span in set(self._spans(self._by_context())):
            found = self.source.context(span)
            context = self.evidence.context.likeness(found)
            if context > likeness and not self._is_other_code(span, found, context):
                return True
        return False

    def gaps(self) -> Iterator[Span]:
        """The regions that now lie between the lines just above and just below the citation."""
        before, after, _ = self.evidence.context
        longest = min(2 * len(self.evidence.keys) + 8, MAX_LINES)
        for above in self._rows(before[0], -1) if before else ():
            for below in self._rows(after[0], len(self.source.keys)) if after else ():
                if below > above:
                    if 0 < below - above - 1 <= longest:
                        yield Span(above + 1, below)
                    break

    def fitted(self, span: Span) -> Span:
        """Grow or shrink the span at either end for as long as its score improves."""
        for _ in range(MAX_LINES):
            near = [Span(span.first + step, span.stop) for step in (-1, 1, -2, 2)]
            near += [Span(span.first, span.stop + step) for step in (-1, 1, -2, 2)]
            valid = [s for s in near if 0 <= s.first < s.stop <= len(self.source.keys)]
            best = max([span, *valid], key=self.score)
            if best == span:
                break
            span = best
        return span

    def score(self, span: Span) -> float:
        if span not in self.scores:
            context = self.evidence.context.likeness(self.source.context(span))
            self.scores[span] = self.text_likeness(span) + context
        return self.scores[span]

    def text_likeness(self, span: Span) -> float:
        from rapidfuzz.fuzz import ratio

        text = b"".join(self.source.keys[span.first : span.stop])
        return ratio(self.wanted, text[:_COMPARED_BYTES]) / 100

    def is_certain(self, span: Span) -> bool:
        """Similar text in surroundings that have not changed at all."""
        is_similar = SIMILAR <= self.text_likeness(span) < 1
        return is_similar and self.source.context(span) == self.evidence.context

    def is_plausible(self, span: Span) -> bool:
        found = self.source.context(span)
        context = self.evidence.context.likeness(found)
        if self._is_other_code(span, found, context):
            return False
        text = self.text_likeness(span)
        if self.source.path != self.evidence.path:
            if holds_settings(self.evidence.path) and not self.evidence.context.has_same_frame(
                found
            ):
                return False
            return text >= SIMILAR and context >= (SIMILAR if self.evidence.twins else 0.25)
        # The less is left of the text, the more must be left of its surroundings.
        is_replacement = span in self.gaps() and context >= 0.5
        return is_replacement or (text >= _SOME_TEXT and text + context >= 0.85)

    def in_cited_block(self, best: Span) -> Span | None:
        """Returns the cited block's present region, if the match `best` is in another block.

        This is for a citation that starts with a block's first line, such as `def pay(`.
        """
        from rapidfuzz.fuzz import ratio

        cited = SourceFile(self.evidence.path, "\n".join(self.evidence.lines).encode())
        # The first line, or the first after decorators and comments.
        offset = len(list(takewhile(lambda key: key.startswith((b"@", b"#", b"/")), cited.keys)))
        if offset == len(cited.keys) or cited.block(offset).stop == offset + 1:
            return None
        name, keys = scope_name(cited.keys[offset]), self.source.keys
        rows = [row for row, key in enumerate(keys) if name and scope_name(key) == name]
        # With the bracket after it, the name is also found behind a new modifier.
        has_name = cited.keys[offset][: len(name) + 1] in b"".join(keys[best.first : best.stop])
        if len(rows) > _NAMESAKES or (has_name and self.text_likeness(best) >= SIMILAR):
            return None
        spans = []
        for row in rows:
            first, stop = max(row - offset, 0), self.source.block(row).stop
            if self.source.context(Span(first, stop)).scopes != self.evidence.context.scopes:
                continue
            # It ends at the line most like the last cited one, or else with the block.
            ends = range(row + 1, min(stop + 1, len(keys), row + MAX_LINES))
            last = cited.keys[-1][:_COMPARED_BYTES]
            likeness, end = max(((ratio(last, keys[at]), at + 1) for at in ends), default=(0, 0))
            span = Span(first, end if likeness >= 100 * SIMILAR else stop)
            if stop > row + 1 and not self._is_twin(span):
                spans.append((likeness, span))
        return max(spans)[1] if spans else None

    def in_enclosing_block(self, best: Span) -> Span | None:
        """Returns a match inside the function or class that held the citation, if `best` is not.

        Its text must be about as similar to the cited text as that of `best` is.
        """
        # With its neighbours still around it, it is the right place in a renamed block.
        context = self.evidence.context.likeness(self.source.context(best))
        if self._is_under_cited_names(best) or context >= 0.5:
            return None
        inside = set(filter(self._is_under_cited_names, self.guesses()))
        tried = sorted(inside, key=lambda span: (-self.score(span), span))[:_TRIES]
        least = max(_SOME_TEXT, self.text_likeness(best) - _NAME_MARGIN)
        spans = [
            span
            for span in (*tried, *map(self.fitted, tried))
            if self._is_under_cited_names(span) and self.text_likeness(span) >= least
            if not self._is_twin(span)
        ]
        return max(spans, key=self.score, default=None)

    def _is_under_cited_names(self, span: Span) -> bool:
        return set(self.evidence.context.scopes) <= set(self.source.context(span).scopes)

    def _is_twin(self, span: Span) -> bool:
        found = self.source.context(span)
        return self._is_other_code(span, found, self.evidence.context.likeness(found))

    def _is_other_code(self, span: Span, found: Context, likeness: float) -> bool:
        """Whether the span is the unedited text, a twin, or only the citation's old context."""
        before, after, _ = self.evidence.context
        if self.source.keys[span.first : span.stop] == self.evidence.keys:
            return True
        cited = set(line_hashes(self.evidence.keys))
        if set(self.source.hashes[span.first : span.stop]) <= {*before, *after} - cited:
            return True
        here = short_hash(self.source.path.encode())
        twins = (twin for twin in self.evidence.twins if twin.path == here)
        return any(twin.context.likeness(found) > likeness for twin in twins)

    def _spans(self, firsts: Iterable[int]) -> Iterator[Span]:
        size, rows = len(self.evidence.keys), len(self.source.keys)
        spans = (Span(max(first, 0), min(first + size, rows)) for first in firsts)
        return (span for span in spans if span.first < span.stop)

    def _by_text(self) -> Iterator[int]:
        from rapidfuzz import fuzz, process

        longest = sorted(enumerate(self.evidence.keys), key=lambda item: -len(item[1]))
        for offset, key in longest[:_TRIES]:
            similar = process.extract(
                key[:_COMPARED_BYTES], self.source.keys, scorer=fuzz.ratio, score_cutoff=50
            )
            yield from (row - offset for _, _, row in similar)

    def _by_context(self) -> Iterator[int]:
        before, after, _ = self.evidence.context
        for distance, line in enumerate(before[:_TRIES]):
            yield from (row + distance + 1 for row in islice(self._rows(line, -1), _TRIES))
        for distance, line in enumerate(after[:_TRIES]):
            rows = islice(self._rows(line, len(self.source.keys)), _TRIES)
            yield from (row - distance - len(self.evidence.keys) for row in rows)

    def _rows(self, line: int, file_edge: int) -> Iterator[int]:
        return islice(indexes_of(line, self.source.hashes), 200) if line else iter([file_edge])
