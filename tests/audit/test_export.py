import csv
import io
import json

import pytest
from django.utils import timezone

from audit.export import CHUNK_CHARACTERS, FORMATS
from audit.models import Event


def event(**fields):
    return Event(id=1, created_at=timezone.now(), action="x.y", logs=["hidden"], **fields)


def exported(format, *events):
    return b"".join(FORMATS[format].chunks(events)).decode()


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1", "a;=1", 'a;"=1', "a\n=1"]
)
def test_no_cell_becomes_a_formula(text, delimiter):
    file = exported("csv", event(actor=text, repo=text, data={"phrase": text}))
    rows = csv.reader(io.StringIO(file, newline=""), delimiter=delimiter)
    assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@＝"))]


def test_both_formats_keep_the_text():
    data = {"paths": ['a,"b"\n', "é\u2028😀"]}
    (row,) = csv.DictReader(io.StringIO(exported("csv", event(actor="zoë", data=data))))
    assert (row["actor"], row["user"], json.loads(row["data"])) == ("zoë", "", data)
    (line,) = exported("jsonl", event(actor="zoë", data=data)).splitlines()
    assert json.loads(line).items() >= {"actor": "zoë", "user": None, "data": data}.items()
    assert "hidden" not in line


@pytest.mark.parametrize("format", FORMATS)
def test_the_first_chunk_does_not_wait_for_the_last_event(format):
    events = (event() for _ in range(10_000))
    assert len(next(FORMATS[format].chunks(events))) < 2 * CHUNK_CHARACTERS
    assert next(events, None)
