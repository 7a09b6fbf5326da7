"""Random edits to a real checkout in which cited lines have twins."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facts.citations import Citation, Location, State, WorkingTree, capture, locate
from tests.repos import Repo

from .helpers import function

LINES = "".join(function(name) for name in ("pay", "ship", "mail", "bill")).splitlines()
FILLED = [row for row, line in enumerate(LINES) if line]
seeded = settings(derandomize=True, deadline=None, max_examples=150)
new_lines = st.lists(st.text("abc =(),#'\"1", max_size=20), max_size=12)


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("properties"))
    repo.commit({"a.py": "", "b.py": function("other")})
    return repo


def tree_of(repo, lines, ending="\n"):
    repo.write({"a.py": ending.join(lines) + ending})
    return WorkingTree(repo.path)


@st.composite
def regions(draw):
    first = draw(st.sampled_from(FILLED))
    return first, draw(st.sampled_from([row for row in FILLED if first <= row < first + 6])) + 1


@seeded
@given(regions(), new_lines, new_lines, st.sampled_from(["\n", "\r\n"]), st.data())
def test_edits_outside_never_lose_the_region(repo, region, above, below, ending, data):
    first, stop = region
    evidence = capture(tree_of(repo, LINES), [Citation("a.py", first + 1, stop)])
    before, after = LINES[:first], LINES[stop:]
    for side, added in ((before, above), (after, below)):
        at = data.draw(st.integers(0, len(side)))
        side[at : at + data.draw(st.integers(0, 1))] = added
    tree = tree_of(repo, before + LINES[first:stop] + after, ending)
    start = len(before) + 1
    assert locate(tree, evidence) == [
        Location(State.verified, "a.py", start, start + stop - first - 1)
    ]


@seeded
@given(regions(), new_lines, st.data())
def test_an_edit_inside_never_verifies(repo, region, above, data):
    first, stop = region
    evidence = capture(tree_of(repo, LINES), [Citation("a.py", first + 1, stop)])
    row = data.draw(st.sampled_from([row for row in FILLED if first <= row < stop]))
    line = LINES[row]
    at = data.draw(st.sampled_from([i for i, letter in enumerate(line) if letter != " "]))
    edit = data.draw(st.sampled_from(["", *(c + line[at] for c in "x#,'"), line[at] + "0", "Z"]))
    edited = [*LINES[:row], line[:at] + edit + line[at + 1 :], *LINES[row + 1 :]]
    assert locate(tree_of(repo, above + edited), evidence)[0].state != State.verified
