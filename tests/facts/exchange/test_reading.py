import json
from codecs import BOM_UTF8
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facts.exchange import reading
from facts.exchange.reading import BadLine, Line, UnreadableFile, parse, split
from tests.facts.exchange.helpers import fact, jsonl, preference

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)
FIELDS = [*fact(), "applies_to", "user", "status", "holds", "inferred"]
CITATION_FIELDS = ["path", "lineStart", "lineEnd", "digest", "anchor", "text"]


@given(
    st.lists(st.tuples(st.text(max_size=20), st.lists(st.sampled_from(["", " \t"]))), min_size=1),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([b"", BOM_UTF8]),
)
def test_any_saving_of_a_file_reads_the_same(items, newline, mark):
    rows, expected = [], []
    for text, blanks in items:
        rows += [*blanks, json.dumps(preference(text), ensure_ascii=False)]
        expected.append((len(rows), text))
    found = split(mark + newline.join(rows).encode())
    assert [(line.number, parse(line).fact) for line in found] == expected


@given(st.binary(max_size=60))
def test_damage_stays_in_its_line(damage):
    damaged = damage.replace(b"\n", b"").replace(b"\r", b"")
    first, *middle, last = split(jsonl(fact()) + damaged + b"\n" + jsonl(preference()))
    assert (parse(first).repository, last.number, parse(last).repository) == ("acme/shop", 3, None)
    for line in middle:
        with pytest.raises(BadLine):
            parse(line)


@given(st.sampled_from(FIELDS + CITATION_FIELDS), JSON)
def test_any_value_is_read_or_refused(name, value):
    line = fact()
    (line if name in FIELDS else line["citations"][0])[name] = value
    with suppress(BadLine):
        entry = parse(Line(1, json.dumps(line).encode()))
        assert {type(entry.subject), type(entry.fact), type(entry.reason)} == {str}
        assert all(type(claim.digest) is str for claim in entry.claims)


def test_numbers_may_be_text():
    assert parse(*split(jsonl(fact(start="1", end="2", version="1")))).claims[0].place.end == 2


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "cp1252"])
def test_a_file_is_read_in_its_encoding(encoding):
    text = json.dumps(fact() | {"subject": "Größe"}, ensure_ascii=False)
    assert [parse(line).subject for line in split(f"{text}\r\n".encode(encoding))] == ["Größe"]


def test_joined_files_may_each_have_a_mark():
    assert [parse(line).subject for line in split(2 * (BOM_UTF8 + jsonl(fact())))] == ["build"] * 2


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (json.dumps([fact()]).encode(), "JSON array"),
        (json.dumps([fact()], indent=2).encode(), "JSON array"),
        (b"\r\n \n", "empty"),
        (b"x\n" * (reading.MAX_LINES + 1), "100,000 lines"),
    ],
    ids=range(4),
)
def test_a_file_that_cannot_be_read_says_why(data, cause):
    with pytest.raises(UnreadableFile, match=cause):
        split(data)
