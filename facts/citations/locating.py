"""Find stored evidence in a tree, and say whether it is verified, changed or missing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from facts.citations import assertions, whole_files
from facts.citations.edits import SIMILAR, Edit, find_edit, may_be_edited
from facts.citations.evidence import Evidence
from facts.citations.languages import holds_settings
from facts.citations.matching import MAX_PLACES, Place, find_places, unmoved_place
from facts.citations.pairing import best_match
from facts.citations.parsing import Assertion, Citation
from facts.citations.scanning import scan
from facts.citations.source import NEAR_LINES, SourceFile, line_hashes
from facts.citations.trees import Tree

# With this much of its surroundings in the cited file, a region is not looked for elsewhere.
_ENOUGH_CONTEXT = 0.6
_MAX_CANDIDATES = 3
# A difference in likeness of this size is about the weight of the enclosing function's name.
_MARGIN = 0.15


class State(StrEnum):
    verified = "verified"
    # A person's word, which no code shows.
    attested = "attested"
    changed = "changed"
    missing = "missing"
    unchecked = "unchecked"


# The states in which a fact is delivered.
DELIVERED = (State.verified, State.attested)


class Location(NamedTuple):
    """Where the evidence is now, or where it was captured if it is missing.

    For an assertion it is the first match, which breaks an absence, or else the scope.
    """

    state: State
    path: str
    start: int | None
    end: int | None
    assertion: Assertion | None = None

    @property
    def citation(self) -> Citation:
        """What to cite in order to confirm the fact here."""
        if self.assertion:
            return Citation.asserting(self.assertion)
        return Citation(self.path, self.start, self.end)


def locate(tree: Tree, evidence: Sequence[Evidence]) -> list[Location]:
    """One Location for each item. The cited files are searched first, then the rest in one pass."""
    distinct = list(dict.fromkeys(evidence))
    found, searches = _search_cited_files(tree, distinct)
    _search_other_files(tree, searches)
    found |= {search.evidence: search.result() for search in searches}
    found |= _search_assertions(tree, [item for item in distinct if item not in found])
    gone = [item for item in distinct if item not in found]
    for item, name in zip(gone, whole_files.new_names(tree, gone), strict=True):
        state = State.verified if name else State.missing
        found[item] = Location(state, name or item.path, None, None)
    return [found[item] for item in evidence]


def locate_in_cited_files(tree: Tree, evidence: Iterable[Evidence]) -> dict[Evidence, Location]:
    """Returns the locations of those items that need no search of the whole tree."""
    return _search_cited_files(tree, list(dict.fromkeys(evidence)))[0]


def _search_cited_files(
    tree: Tree, evidence: list[Evidence]
) -> tuple[dict[Evidence, Location], list["_Search"]]:
    """Returns what is decided, and the searches that have to go on in other files."""
    attested = [item for item in evidence if item.assertion and item.assertion.attested]
    found = _search_assertions(tree, attested)
    by_path: dict[str, list[Evidence]] = defaultdict(list)
    for item in evidence:
        if not item.assertion:
            by_path[item.path].append(item)
    searches = {item: _Search(item) for item in evidence if item.start}
    for path, data in tree.read_many(by_path):
        source = SourceFile(path, data)
        for item in by_path[path]:
            if item.start:
                searches[item].search_cited_file(source)
            else:
                state = State.changed if whole_files.is_rewritten(item, data) else State.verified
                found[item] = Location(state, path, None, None)
    found |= {item: search.result() for item, search in searches.items() if search.is_final}
    return found, [search for search in searches.values() if not search.is_final]


def _search_assertions(tree: Tree, evidence: list[Evidence]) -> dict[Evidence, Location]:
    asserted = {item: item.assertion for item in evidence if item.assertion}
    results = assertions.search(tree, list(asserted.values()))
    return {item: _asserted(one, next(results)) for item, one in asserted.items()}


def _asserted(assertion: Assertion, result: assertions.Search) -> Location:
    if result.match:
        state, (path, line) = State.verified if assertion.exists else State.changed, result.match
        return Location(state, path, line, line, assertion)
    state = State.missing if assertion.exists else State.verified
    state = State.attested if assertion.attested else State.unchecked if result.obstacle else state
    return Location(state, assertion.scope, None, None, assertion)


def overall(locations: Iterable[Location]) -> State:
    """The worst state in one evidence set, or `unchecked` if the set is empty."""
    states = (location.state for location in locations)
    return max(states, key=list(State).index, default=State.unchecked)


def text_at(tree: Tree, location: Location) -> str:
    """The text at a location. Empty for a whole file, and for evidence that was not found."""
    if not (location.start and location.end) or location.state in (State.missing, State.unchecked):
        return ""
    source = SourceFile(location.path, tree.read(location.path) or b"")
    return "\n".join(source.text(location.start, location.end))


def _search_other_files(tree: Tree, searches: list["_Search"]) -> None:
    wanted = [(search.evidence, search.visit) for search in searches]
    by_hash = scan(tree, wanted, (line for search in searches for line in search.nearby_hashes()))
    candidates: dict[str, list[_Search]] = defaultdict(list)
    for search in searches:
        for path in search.candidates(by_hash):
            candidates[path].append(search)
    for path, data in tree.read_many(sorted(candidates)):
        source = SourceFile(path, data)
        for search in candidates[path]:
            search.search_candidate(source)


class _Search:
    """What has been found so far for one cited region."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.places: list[Place] = []
        self.match: Place | None = None
        self.edit: Edit | None = None
        self.is_final = self.has_cited_file = False

    def search_cited_file(self, source: SourceFile) -> None:
        self.has_cited_file = True
        if place := unmoved_place(source, self.evidence):
            self.match, self.is_final = place, True
            return
        for rewrapped in (False, True):
            self.places = find_places(source, self.evidence, rewrapped)
            self.match = self._best_match()
            likeness = self._likeness(self.match)
            if likeness >= _ENOUGH_CONTEXT or (likeness > 0 and not self.evidence.twins):
                self.is_final = True
                if not may_be_edited(source, self.evidence, likeness + _MARGIN):
                    return
                break
        self.edit = edit = find_edit(source, self.evidence)
        self.is_final |= bool(edit and edit.text >= SIMILAR and edit.context >= _ENOUGH_CONTEXT)

    def visit(self, source: SourceFile) -> None:
        if source.path != self.evidence.path and len(self.places) < MAX_PLACES:
            self.places += find_places(source, self.evidence)

    def nearby_hashes(self) -> set[int]:
        """Hashes of lines that would have moved along with an edited or re-wrapped region."""
        before, after, _ = self.evidence.context
        return {*before, *after, *line_hashes(self.evidence.keys[:NEAR_LINES])} - {0}

    def candidates(self, by_hash: dict[int, list[str]]) -> list[str]:
        """The other files with the most `nearby_hashes`. Empty if a good match is already known."""
        self.match = self._best_match()
        if self._likeness(self.match) >= _ENOUGH_CONTEXT:
            return []
        votes = Counter(
            path for line in sorted(self.nearby_hashes()) for path in by_hash.get(line, ())
        )
        del votes[self.evidence.path]
        return [path for path, count in votes.most_common(_MAX_CANDIDATES) if count > 1]

    def search_candidate(self, source: SourceFile) -> None:
        others = [place for place in self.places if place.path != source.path]
        self.places = others + find_places(source, self.evidence, rewrapped=True)
        self.match = self._best_match()
        edit = find_edit(source, self.evidence)
        if edit and (not self.edit or edit.score > self.edit.score):
            self.edit = edit

    def result(self) -> Location:
        place, edit, stored = self.match, self.edit, self.evidence
        if place and not (edit and self._outranks(edit, place)):
            state = State.verified if place.intact else State.changed
            return Location(state, place.path, place.start, place.end)
        if edit:
            start, end = edit.under_same_name or (edit.start, edit.end)
            return Location(State.changed, edit.path, start, end)
        return Location(State.missing, stored.path, stored.start, stored.end)

    def _best_match(self) -> Place | None:
        place = best_match(self.evidence, self.places)
        return place if place and (place.path == self.evidence.path or self._moved(place)) else None

    def _moved(self, place: Place) -> bool:
        """Whether text in another file came from the cited one, and was not just written again."""
        cited = self.evidence.context
        if holds_settings(self.evidence.path):
            return cited.has_same_frame(place.context) and self._likeness(place) >= _ENOUGH_CONTEXT
        if place.in_like_file or cited.shares_a_line(place.context):
            return True
        # A line may be moved alone, as a constant is. A deleted file's lines rarely are.
        return not place.under_other_name and (self.has_cited_file or bool(cited.scopes))

    def _likeness(self, place: Place | None) -> float:
        return self.evidence.context.likeness(place.context) if place else 0

    def _outranks(self, edit: Edit, place: Place) -> bool:
        """An edit in the citation's own surroundings outranks a copy of the old text elsewhere."""
        if edit.path == place.path and edit.start <= place.end and place.start <= edit.end:
            return False
        if edit.path != self.evidence.path and place.path == self.evidence.path:
            return False
        return edit.text >= SIMILAR and edit.context >= max(0.5, self._likeness(place) + _MARGIN)
