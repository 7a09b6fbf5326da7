import io
import json

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.models import F
from django.utils import timezone

from audit.chain import HASHED_FIELDS, checkpoint, content
from audit.models import Event, Head, LogEntry
from audit.verifier import GENESIS, digest
from tests.audit.conftest import append

EDITS = dict.fromkeys({*HASHED_FIELDS, "hash"} - {"id"}, "x")
EDITS |= {"data": {"n": 0}, "logs": ["a"], "created_at": timezone.now()}


def verifyaudit(*args):
    output = io.StringIO()
    call_command("verifyaudit", *args, stdout=output)
    return output.getvalue()


def assert_names(event_id, *args):
    with pytest.raises(CommandError, match=f"Event {event_id} ") as failure:
        verifyaudit(*args)
    assert failure.value.returncode == 1


def rehash():
    """What someone who can write to the database would do to cover an edit."""
    size, last = 0, GENESIS
    for event in Event.objects.order_by("id"):
        size, last = event.id, digest(last, content(event))
        Event.objects.filter(id=size).update(hash=last)
    Head.objects.update(size=size, hash=last)


@pytest.fixture
def saved(chain, tmp_path):
    file = tmp_path / "checkpoint.json"
    file.write_text(json.dumps(checkpoint().as_json()))
    return file


def test_every_column_is_under_test():
    assert EDITS.keys() | {"id"} == {field.name for field in Event._meta.fields}


def test_an_empty_chain_is_sound(db):
    assert "Events: 0." in verifyaudit()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_chain_that_grew_passes_through_its_checkpoint(saved, encoding):
    saved.write_text(saved.read_text() + "\r\n", encoding)
    append()
    assert "Events: 11." in verifyaudit("--checkpoint", str(saved))


@pytest.mark.parametrize("field", sorted(EDITS))
def test_an_edit_is_found(chain, field):
    Event.objects.filter(id__in=[4, 8]).update(**{field: EDITS[field]})
    assert_names(4)


@pytest.mark.parametrize("event_id", [1, 3, 4, 10])
def test_a_removal_is_found(chain, event_id):
    Event.objects.filter(id=event_id).delete()
    assert_names(event_id)


def test_reordering_is_found(chain):
    chain[4].id, chain[6].id = 7, 5
    chain[4].save()
    chain[6].save()
    assert_names(5)


@pytest.mark.parametrize("event_id", [0, -3, 11])
def test_an_event_outside_the_chain_is_found(chain, event_id):
    forged = chain[-1]
    forged.id = event_id
    forged.hash = digest(forged.hash, content(forged))
    forged.save()
    assert_names(event_id)


def test_a_lost_head_is_found(chain):
    Head.objects.all().delete()
    assert_names(1)


def test_a_last_event_with_a_new_hash_is_found(chain):
    chain[-1].actor = "nobody"
    chain[-1].hash = digest(chain[-2].hash, content(chain[-1]))
    chain[-1].save()
    assert_names(10)


def test_tampering_with_the_index_is_found(chain):
    LogEntry.objects.create(log="c", event_id=9)
    assert_names(9)
    LogEntry.objects.filter(log="a", event_id=6).delete()
    assert_names(6)
    LogEntry.objects.filter(log="b0", event_id=2).update(event_id=F("event_id") + 1)
    assert_names(2)


def test_an_index_that_outlives_a_cut_tail_gives_it_away(chain):
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM audit_event WHERE id > 8")
    rehash()
    assert_names(9)
    LogEntry.objects.filter(event__id__gt=8).delete()


@pytest.mark.parametrize("time", ["soon", "2026-13-45 00:00:00"])
def test_a_row_that_cannot_be_read_is_named(chain, time):
    # PostgreSQL takes no such text; its own unreadable time is infinity.
    value = time if connection.vendor == "sqlite" else "infinity"
    with connection.cursor() as cursor:
        cursor.execute("UPDATE audit_event SET created_at = %s WHERE id = 5", [value])
    assert_names(5)


@pytest.mark.parametrize("kept", [0, 7])
def test_only_a_checkpoint_finds_a_tail_cut_with_its_head(saved, kept):
    Event.objects.filter(id__gt=kept).delete()
    rehash()
    assert "sound" in verifyaudit()
    assert_names(kept + 1, "--checkpoint", str(saved))


def test_only_a_checkpoint_finds_a_rewritten_chain(saved):
    append()
    Event.objects.filter(id=2).update(actor="nobody")
    rehash()
    assert "sound" in verifyaudit()
    assert_names(10, "--checkpoint", str(saved))


@pytest.mark.parametrize("text", [None, "", "[]", '{"size": 3}', "[" * 9000])
def test_a_bad_file_is_not_taken_for_a_broken_chain(db, tmp_path, text):
    file = tmp_path / "checkpoint.json"
    if text is not None:
        file.write_text(text)
    with pytest.raises(CommandError, match="Cannot use") as failure:
        verifyaudit("--checkpoint", str(file))
    assert failure.value.returncode == 2
