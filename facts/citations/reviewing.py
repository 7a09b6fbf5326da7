"""Judge what a change does to the code that a fact cites."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from facts.citations.capturing import region_evidence, with_twins
from facts.citations.evidence import MAX_CHARACTERS, Evidence
from facts.citations.locating import DELIVERED, Location, State, locate, overall, text_at
from facts.citations.source import SourceFile
from facts.citations.trees import Tree
from facts.citations.values import replacements, says_must_match, shares_value
from facts.citations.whole_files import file_evidence

EvidenceSets = Sequence[Sequence[Evidence]]


class Review(NamedTuple):
    """A change's effect on a fact, at the head.

    If out of sync, `untouched` lack the new value. It is empty if every place got a new value, but
    not the same one.
    """

    type: Literal["out_of_sync", "evidence_edited", "in_step"]
    changed: tuple[Location, ...]
    untouched: tuple[Location, ...]
    values: tuple[str, str] | None = None


class _Change(NamedTuple):
    """What became of one cited place between base and head."""

    location: Location
    old: str
    new: str
    # The text when it was cited.
    cited: str = ""
    # Whether the fact says that its places must have the same value.
    must_match: bool = False

    @property
    def is_edited(self) -> bool:
        return self.location.state != State.verified

    def swaps(self) -> set[tuple[str, str]]:
        if len(self.old) > MAX_CHARACTERS or len(self.new) > 2 * MAX_CHARACTERS:
            return set()
        return replacements(self.old, self.new, self.location.path)

    def had(self, value: str, beside: str) -> bool:
        return shares_value(self.old, self.location.path, value, beside, self.must_match)

    def has(self, value: str, beside: str) -> bool:
        return shares_value(self.new, self.location.path, value, beside, self.must_match)


_Swaps = dict[_Change, set[tuple[str, str]]]


def review(
    base: Tree, head: Tree, evidence_sets: EvidenceSets, sentence: str = ""
) -> Review | None:
    """Review one fact. None when the change leaves its cited code alone.

    If its `sentence` says that the places must match, a plain number counts under any name.
    """
    return review_all(base, head, [evidence_sets], [sentence])[0]


def review_all(
    base: Tree, head: Tree, facts: Sequence[EvidenceSets], sentences: Sequence[str] = ()
) -> list[Review | None]:
    """Review many facts in a fixed number of passes over the two trees.

    `sentences`, if given, has one for each fact.
    """
    at_base = _located(base, (item for sets in facts for items in sets for item in items))
    chosen = [_best_set(sets, at_base) for sets in facts]
    present = {item: at_base[item] for items in chosen for item in items if not item.assertion}
    changes = _changes(base, head, present)
    reviews = [
        _judge([changes[item] for item in items if item in changes], sentence)
        for items, sentence in zip(chosen, sentences or [""] * len(chosen), strict=True)
    ]
    # Do not report a fact that is verified only at the head: it was learned from this change.
    doubted = [
        index
        for index, found in enumerate(reviews)
        if found and found.type == "evidence_edited"
        if overall(at_base[item] for item in chosen[index]) not in DELIVERED
    ]
    at_head = _located(head, (item for i in doubted for items in facts[i] for item in items))
    for index in doubted:
        if any(overall(at_head[item] for item in items) in DELIVERED for items in facts[index]):
            reviews[index] = None
    broken = _broken_assertions(head, {i: at_base[i] for items in chosen for i in items})
    return [
        _with_broken(found, [broken[item] for item in items if item in broken])
        for found, items in zip(reviews, chosen, strict=True)
    ]


def _broken_assertions(head: Tree, at_base: dict[Evidence, Location]) -> dict[Evidence, Location]:
    """Those that held at the base, each with the line that breaks it or the one that is gone."""
    held = [item for item, at in at_base.items() if item.assertion and at.state == State.verified]
    return {
        item: at if at.state == State.changed else at_base[item]._replace(state=at.state)
        for item, at in _located(head, held).items()
        if at.state in (State.changed, State.missing)
    }


def _with_broken(found: Review | None, broken: list[Location]) -> Review | None:
    """A broken absence goes against the fact, as a place left behind does."""
    if appeared := tuple(at for at in broken if at.state == State.changed):
        return Review("out_of_sync", appeared, ())
    if broken and not (found and found.type == "out_of_sync"):
        return Review("evidence_edited", (*broken, *(found.changed if found else ())), ())
    return found


def _located(tree: Tree, evidence: Iterable[Evidence]) -> dict[Evidence, Location]:
    items = list(evidence)
    return dict(zip(items, locate(tree, items), strict=True))


def _best_set(sets: EvidenceSets, at_base: dict[Evidence, Location]) -> Sequence[Evidence]:
    def faults(items: Sequence[Evidence]) -> tuple[int, int, int]:
        states = [at_base[item].state for item in items]
        return states.count(State.missing), -len(items), states.count(State.changed)

    return min(filter(None, sets), key=faults, default=())


def _changes(base: Tree, head: Tree, at_base: dict[Evidence, Location]) -> dict[Evidence, _Change]:
    """Trace each place to the head by its text at the base, which may not be the stored text."""

    @lru_cache(maxsize=8)
    def read(path: str) -> tuple[SourceFile, bool]:
        data = base.read(path)
        return SourceFile(path, data or b""), data == head.read(path)

    changes, fresh = {}, {}
    for item, place in sorted(at_base.items(), key=lambda pair: pair[1].path):
        if place.state == State.missing:
            continue
        source, is_same_file = read(place.path)
        text = "\n".join(source.text(place.start, place.end)) if place.start and place.end else ""
        if is_same_file:
            kept = Location(State.verified, place.path, place.start, place.end)
            changes[item] = _Change(kept, text, text, "\n".join(item.lines))
        elif place.start and place.end:
            fresh[item] = region_evidence(source, place.start, place.end)
        else:
            fresh[item] = file_evidence(place.path, base.read(place.path) or b"")
    current = with_twins(base, list(fresh.values()))
    for item, evidence, place in zip(fresh, current, locate(head, current), strict=True):
        old, cited = "\n".join(evidence.lines), "\n".join(item.lines)
        changes[item] = _Change(place, old, text_at(head, place), cited)
    return changes


def _judge(changes: list[_Change], sentence: str) -> Review | None:
    must_match = says_must_match(sentence)
    changes = [change._replace(must_match=must_match) for change in dict.fromkeys(changes)]
    swaps = {change: change.swaps() for change in changes if change.is_edited}
    if not swaps:
        return None
    pairs = sorted(set().union(*swaps.values()), key=lambda pair: (-len(pair[0]), pair))
    # One edit swaps `v2.1` and the `2.1` in it. The spelling that most places share is reported.
    if out_of_sync := list(filter(None, (_out_of_sync(changes, swaps, pair) for pair in pairs))):
        return max(out_of_sync, key=lambda found: len(found.changed) + len(found.untouched))
    # Also since they were cited: an earlier change may have bumped some of the places.
    since_cited = [change._replace(old=change.cited) for change in changes]
    new_values = {new for _, new in pairs}
    if diverged := _diverged(changes, new_values) or _diverged(since_cited, new_values):
        return diverged
    untouched = _places(change for change in changes if change not in swaps)
    for pair in pairs:
        if all(pair in made for made in swaps.values()) and _is_shared(changes, swaps, pair[1]):
            return Review("in_step", _places(swaps), untouched, pair)
    return Review("evidence_edited", _places(swaps), untouched)


def _out_of_sync(changes: list[_Change], swaps: _Swaps, pair: tuple[str, str]) -> Review | None:
    value = pair[0]
    updated = [change for change, made in swaps.items() if any(value == old for old, _ in made)]
    example = updated[0].old
    stale = [
        change
        for change in changes
        if change not in updated and change.had(value, example) and change.has(value, example)
    ]
    return Review("out_of_sync", _places(updated), _places(stale), pair) if stale else None


def _diverged(changes: list[_Change], new_values: set[str]) -> Review | None:
    """Places that shared a value and now have different ones, of which one is in `new_values`."""
    swaps = {change: change.swaps() for change in changes if change.old != change.new}
    for first, made in swaps.items():
        for old, new in sorted(pair for pair in made if first.is_edited and pair[1] in new_values):
            sharing = [
                change
                for change, its in swaps.items()
                if any(old.replace("_", "") == value.replace("_", "") for value, _ in its)
                and change.had(old, first.old)
            ]
            differing = [
                change
                for change in sharing
                if change != first
                and (old, new) not in swaps[change]
                and not change.has(new, first.new)
            ]
            if differing:
                edited = _places(change for change in sharing if change.is_edited)
                left = _places(change for change in differing if not change.is_edited)
                return Review("out_of_sync", edited, left, (old, new))
    return None


def _is_shared(changes: list[_Change], swaps: _Swaps, value: str) -> bool:
    """Whether several places have the new value, counting those that had it before the change."""
    example = next(iter(swaps)).new
    return sum(change.has(value, example) for change in changes) > 1


def _places(changes: Iterable[_Change]) -> tuple[Location, ...]:
    return tuple(change.location for change in changes)
