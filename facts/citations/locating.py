"""Say where evidence stands in a tree, and whether it is unedited."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from . import whole_files
from .edits import ALIKE, Edit, find_edit
from .evidence import Evidence
from .matching import MAX_PLACES, Place, places
from .scanning import scan
from .source import REACH, Source, line_hashes
from .trees import Tree
from .twins import heir

# With this much of its surroundings in the cited file, a region is not looked for elsewhere.
_SETTLED = 0.6


class State(StrEnum):
    verified = "verified"
    changed = "changed"
    missing = "missing"
    unchecked = "unchecked"


@dataclass(frozen=True, slots=True)
class Location:
    """Today's place, or the stored one when the evidence is missing."""

    state: State
    path: str
    start: int | None
    end: int | None


def locate(tree: Tree, evidence: Sequence[Evidence]) -> list[Location]:
    """Look in the cited files first, then once through the tree for all that is not settled."""
    by_path: dict[str, list[Evidence]] = defaultdict(list)
    for item in dict.fromkeys(evidence):
        by_path[item.path].append(item)
    searches = {item: _Search(item) for item in evidence if item.start}
    names: dict[Evidence, str | None] = {}
    for path, data in tree.read_many(by_path):
        source = Source(path, data)
        for item in by_path[path]:
            if item.start:
                searches[item].look_at_home(source)
            else:
                names[item] = path
    scan(tree, [search for search in searches.values() if not search.settled])
    gone = [item for item in dict.fromkeys(evidence) if not item.start and item not in names]
    names.update(zip(gone, whole_files.new_names(tree, gone), strict=True))
    found = {item: search.result(tree) for item, search in searches.items()}
    for item, name in names.items():
        state = State.verified if name else State.missing
        found[item] = Location(state, name or item.path, None, None)
    return [found[item] for item in evidence]


def overall(locations: Iterable[Location]) -> State:
    """The worst state of one evidence set. An empty set vouches for nothing."""
    states = (location.state for location in locations)
    return max(states, key=list(State).index, default=State.unchecked)


def text_at(tree: Tree, location: Location) -> str:
    """Today's lines. Empty for a whole file, and for evidence that was not found."""
    if not (location.start and location.end) or location.state in (State.missing, State.unchecked):
        return ""
    source = Source(location.path, tree.read(location.path) or b"")
    return "\n".join(source.text(location.start, location.end))


class _Search:
    """What has been found so far for one cited region."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.places: list[Place] = []
        self.heir: Place | None = None
        self.edit: Edit | None = None
        self.leads: list[tuple[int, str]] = []  # other files with lines of the surroundings
        self.settled = False

    def look_at_home(self, source: Source) -> None:
        for rewrapped in (False, True):
            self.places = places(source, self.evidence, rewrapped)
            self.heir = heir(self.evidence, self.places)
            if self.heir and self._likeness(self.heir) >= _SETTLED:
                self.settled = True
                return
        self.edit = edit = find_edit(source, self.evidence)
        edited_in_place = edit and edit.text >= ALIKE and edit.context >= _SETTLED
        only_copy = self.heir and not self.evidence.twins and self._likeness(self.heir) > 0
        self.settled = bool(edited_in_place or only_copy)

    def wanted_line(self) -> bytes:
        return max(self.evidence.keys, key=len)

    def wanted_hashes(self) -> Iterable[int]:
        if self.heir:
            return ()
        before, after, _ = self.evidence.context
        return {*before, *after, *line_hashes(self.evidence.keys[:REACH])} - {0}

    def visit(self, source: Source, votes: int) -> None:
        if source.path == self.evidence.path:
            return
        if len(self.places) < MAX_PLACES:
            self.places += places(source, self.evidence, rewrapped=votes > 1)
        if votes > 1:
            self.leads.append((-votes, source.path))

    def result(self, tree: Tree) -> Location:
        place = self.heir if self.settled else heir(self.evidence, self.places)
        if not self.settled and not (place and self._likeness(place) >= _SETTLED):
            self._follow_leads(tree)
        edit, stored = self.edit, self.evidence
        if place and not (edit and self._outranks(edit, place)):
            state = State.verified if place.intact else State.changed
            return Location(state, place.path, place.start, place.end)
        if edit:
            return Location(State.changed, edit.path, edit.start, edit.end)
        return Location(State.missing, stored.path, stored.start, stored.end)

    def _likeness(self, place: Place) -> float:
        return self.evidence.context.likeness(place.context)

    def _follow_leads(self, tree: Tree) -> None:
        for path, data in tree.read_many(path for _, path in sorted(self.leads)[:3]):
            edit = find_edit(Source(path, data), self.evidence)
            if edit and (not self.edit or edit.score > self.edit.score):
                self.edit = edit

    def _outranks(self, edit: Edit, place: Place) -> bool:
        """An edit in the citation's own surroundings outranks a copy of the old text elsewhere."""
        if edit.path == place.path and edit.start <= place.end and place.start <= edit.end:
            return False
        if edit.path != self.evidence.path and place.path == self.evidence.path:
            return False
        return edit.text >= ALIKE and edit.context >= max(0.5, self._likeness(place) + 0.25)
