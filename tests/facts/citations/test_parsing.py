import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facts.citations import Citation, InvalidCitation, Quote, parse_citations

A, B = Citation("a.py", 12, 12), Citation("b.py", 12, 20)
WORDS = Quote('User input: "tabs, not spaces"')


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (["a.py:12", "b.py:12-20"], [A, B]),
        ("a.py#L12,b.py#L12-L20", [A, B]),
        ("a.py:12,\n b.py:L12-20, ", [A, B]),
        ('["a.py:12", "b.py:12-20"]', [A, B]),
        ([{"path": "a.py", "start": "12", "end": None}], [A]),
        ({"type": "file", "path": "b.py", "lineStart": 12, "lineEnd": 20}, [B]),
        ([{"type": "text", "text": WORDS.text}], [WORDS]),
        (f"a.py:12, {WORDS.text}, b.py:12-20", [A, WORDS, B]),
        ('User input: "say "a", then b"', [Quote('User input: "say "a", then b"')]),
        ("user input: tabs, not spaces", [WORDS]),
        ("./a.py:12, a.py:12:7, `a.py:12`", [A]),
        ("b.py:3,12-20", [Citation("b.py", 3, 3), B]),
        ("a.py,b.py", [Citation("a.py"), Citation("b.py")]),
        ("Makefile, a.py:12", [Citation("Makefile"), A]),
        ("data/x,y.csv:2,a.py:12", [Citation("data/x,y.csv", 2, 2), A]),
        (["x, y: z.md:4"], [Citation("x, y: z.md", 4, 4)]),
        ("設計 メモ.md:3", [Citation("設計 メモ.md", 3, 3)]),
        ("src\\app\\a.py:1", [Citation("src/app/a.py", 1, 1)]),
        ("[id]/page.tsx:1", [Citation("[id]/page.tsx", 1, 1)]),
        ([{"path": "at-10:30"}], [Citation("at-10:30")]),
        (None, []),
        ("", []),
    ],
)
def test_forms(raw, expected):
    assert parse_citations(raw) == expected


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        ("../a.py:1", "leaves"),
        ("a/../../b", "leaves"),
        ("/etc/passwd", "leaves"),
        ("C:\\a.py:1", "leaves"),
        (".git/config", "leaves"),
        ("a.py:0", "from 1"),
        ("a.py:9-3", "first line first"),
        ("a.py:1-201", "200 lines"),
        ([f"a.py:{n + 1}" for n in range(21)], "20 citations"),
        (["a\0b"], "control"),
        ([3], "text or an object"),
        ([{"start": 1}], "path"),
        ([{"path": "a", "start": True}], "whole line numbers"),
        ([{"path": "a", "end": 3}], "whole line numbers"),
        ('["a.py:1"', "JSON"),
        ('User input: ""', "words"),
        ("x" * 60_000, "at most"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(raw, cause):
    with pytest.raises(InvalidCitation, match=cause):
        parse_citations(raw)


def test_local_paths_are_left_for_the_working_tree():
    assert parse_citations("../a.py:1", local=True) == [Citation("../a.py", 1, 1)]


names = st.from_regex(r"[a-z語][a-z語 ,:#-]{0,8}[a-z]", fullmatch=True)
citations = st.builds(
    lambda parts, start, more: Citation("/".join(parts), start, start + more),
    st.lists(names, min_size=1, max_size=3),
    st.integers(1, 10_000),
    st.integers(0, 199),
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(citations, max_size=5, unique=True))
def test_what_is_written_is_read_back(cited):
    written = list(map(str, cited))
    assert parse_citations(written) == parse_citations(json.dumps(written)) == cited


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text('a./\\:,#L1-"[]{} \n'))
def test_any_text_is_refused_or_stays_in_the_tree(text):
    try:
        parsed = parse_citations(text)
    except InvalidCitation:
        return
    for citation in parsed:
        assert not {"", ".", ".."} & set(citation.path.split("/"))
