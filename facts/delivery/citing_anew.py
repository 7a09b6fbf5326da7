"""Which places to capture when someone confirms a fact in a tree.

A fact has one list of places. An upvote captures that list where it now stands. Only `same_as`
changes the list, and never at the cost of a place that still stands.
"""

from collections.abc import Sequence

from facts.citations import Citation, InvalidCitation, Location, State
from facts.citations.locating import DELIVERED
from facts.citations.parsing import MAX_CITATIONS
from facts.delivery.checking import Finding
from facts.types import Json


def places_to_confirm(finding: Finding, stored: Sequence[Json]) -> list[Citation]:
    """Returns the fact's places at today's lines, or nothing if it needs no new evidence here.

    `stored` are its citations, which count if it has no evidence yet.
    """
    if finding.state in DELIVERED:
        return []
    if finding.state == State.missing:
        raise InvalidCitation(
            "Code that the fact cites is gone from this branch, so it cannot be confirmed here. "
            "Store it again with today's citations and same_as, or vote it down."
        )
    return [one.citation for one in finding.locations] or list(map(Citation.from_json, stored))


def places_cited_anew(finding: Finding, cited: Sequence[Citation]) -> list[Citation] | None:
    """Returns the fact's list after a store with `same_as`, or None if it stays as it is.

    A citation of other lines takes the place of one that has changed or is gone. It is added to a
    list that stands only if the caller cites that whole list too, since a rewording often comes
    with an example of its own. An edit that the caller does not cite is not confirmed.
    """
    found = [at for at in finding.locations if at.state != State.missing]
    others = [one for one in cited if not any(_overlaps(one, at) for at in found)]
    places, is_all_cited = [], True
    for at in found:
        again = next((one for one in cited if _overlaps(one, at)), None)
        is_all_cited &= again is not None
        if at.state != State.changed:
            places.append(at.citation)
        elif again or others:
            places.append(again or others.pop(0))
        else:
            return None
    if finding.state in DELIVERED and not (is_all_cited and others):
        return None
    if len(places := list(dict.fromkeys([*places, *others]))) > MAX_CITATIONS:
        raise InvalidCitation(
            f"With its places that still stand, the fact would have over {MAX_CITATIONS} "
            "citations. Cite fewer."
        )
    return places


def _overlaps(cited: Citation, at: Location) -> bool:
    if cited.assertion or at.assertion:
        return cited.assertion == at.assertion
    if cited.start and cited.end and at.start and at.end:
        return cited.path == at.path and cited.start <= at.end and at.start <= cited.end
    return cited.path == at.path and cited.start == at.start
