"""Capture the evidence for citations from a tree."""

from collections.abc import Sequence
from itertools import islice

from facts.citations import assertions, whole_files
from facts.citations.evidence import (
    MAX_CHARACTERS,
    MAX_CROWD_PATHS,
    MAX_TWINS,
    SKETCH_SIZE,
    Evidence,
    Twin,
)
from facts.citations.git import LFS_POINTER
from facts.citations.matching import MAX_PLACES
from facts.citations.parsing import Citation, InvalidCitation, check_lines, tree_path
from facts.citations.scanning import scan
from facts.citations.source import Sketch, SourceFile, short_hash
from facts.citations.trees import Tree


def capture(tree: Tree, citations: Sequence[Citation]) -> tuple[Evidence, ...]:
    """One Evidence for each citation. Raises InvalidCitation for one that points at nothing."""
    return with_twins(tree, [_read(tree, citation) for citation in citations])


def with_twins(tree: Tree, evidence: Sequence[Evidence]) -> tuple[Evidence, ...]:
    """The same evidence with its twins: the other places in the tree that have the same text."""
    collectors = {item: _TwinCollector(item) for item in evidence if item.start}
    for item, collector in collectors.items():
        collector.count(SourceFile(item.path, tree.read(item.path) or b""))
    scan(tree, [(item, collector.visit) for item, collector in collectors.items()])
    files = [item for item in evidence if not item.start and not item.assertion]
    others = dict(zip(files, whole_files.with_lookalikes(tree, files), strict=True))
    return tuple(
        collectors[item].result() if item.start else others.get(item, item) for item in evidence
    )


def region_evidence(source: SourceFile, start: int, end: int) -> Evidence:
    """The evidence for a range of lines, without its twins. The lines must not all be blank."""
    span = source.span(start, end)
    offsets = source.unwrapped[1]
    return Evidence(
        source.path,
        start,
        end,
        tuple(source.text(start, end)),
        source.context(span),
        source.edges(offsets[span.first], offsets[span.stop]),
        source.string_state(start, end),
        sketch=Sketch.of(set(source.hashes), SKETCH_SIZE // 2),
    )


def _read(tree: Tree, citation: Citation) -> Evidence:
    if citation.assertion:
        assertions.require_true(tree, citation.assertion)
        return Evidence.asserting(citation.assertion)
    path = tree_path(citation.path)
    data = tree.read(path)
    if data is None:
        raise tree.refusal(path)
    if citation.start is None:
        return whole_files.file_evidence(path, data)
    start, end = citation.start, citation.end or citation.start
    check_lines(start, end)
    source = SourceFile(path, data)
    if fault := _fault(source, start, end):
        raise InvalidCitation(f"{Citation(path, start, end)} {fault}")
    return region_evidence(source, start, end)


def _fault(source: SourceFile, start: int, end: int) -> str | None:
    if source.data.startswith(LFS_POINTER):
        return "is kept in Git LFS, outside the repository. Cite the file without line numbers."
    if not source.data:
        return "is in a binary or empty file. Cite the whole file, without line numbers."
    if end > len(source.lines):
        count = len(source.lines)
        return f"is past the end of the file, which has {count} lines. Check the numbers."
    span = source.span(start, end)
    if span.first == span.stop:
        return "is blank. Cite the lines that show the fact."
    if len(b"".join(source.lines[start - 1 : end]).decode()) > MAX_CHARACTERS:
        return f"is longer than {MAX_CHARACTERS:,} characters. Cite less, or the whole file."
    return None


class _TwinCollector:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.twins: list[Twin] = []

    def visit(self, source: SourceFile) -> None:
        if source.path != self.evidence.path:
            self.count(source)

    def count(self, source: SourceFile) -> None:
        own = self.evidence
        cited = source.span(own.start or 0, own.end or 0) if source.path == own.path else None
        for span in islice(source.runs(own.keys), MAX_PLACES - len(self.twins)):
            if span != cited:
                self.twins.append(
                    Twin.at(source.path, source.numbers[span.first], source.context(span))
                )

    def result(self) -> Evidence:
        """Keep the twins that are easiest to mistake for the citation."""
        context, own_path = self.evidence.context, short_hash(self.evidence.path.encode())
        ranked = sorted(
            self.twins, key=lambda t: (t.path != own_path, -context.likeness(t.context))
        )
        kept, others = ranked[:MAX_TWINS], ranked[MAX_TWINS:]
        return self.evidence._replace(
            twins=tuple(kept),
            crowd=max((round(100 * context.likeness(t.context)) for t in others), default=None),
            crowd_paths=tuple(dict.fromkeys(twin.path for twin in others))[:MAX_CROWD_PATHS],
        )
