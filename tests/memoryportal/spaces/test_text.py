import json
from datetime import timedelta
from pathlib import Path

import pytest
import time_machine
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from facts.actions.erase import erase_own_data
from memoryportal.spaces import limits
from memoryportal.spaces.models import Source
from policies.actors import Actor
from tests.cast import api
from tests.memoryportal.spaces.helpers import build, listed
from tests.shop import refusal, succeeded

GUIDE = "# Café\n\nRefunds take five days.\n  - unless by cheque\n"
SECRET = "AKIA" + "Q7RZ2M4XW9TB5LCD"


def test_a_file_reads_alike_however_it_was_saved(space):
    answers = set()
    for saved in (GUIDE, f"\ufeff{GUIDE}", GUIDE.replace("\n", "\r\n"), GUIDE.replace("\n", "\r")):
        source = succeeded(space.upload(saved.encode()))
        answers.add((source["text"], space.ask("refunds")["text"]))
        space.admin.delete(f"{space.url}/sources/{source['id']}")
    ((text, answer),) = answers
    assert text == GUIDE.strip()
    assert 'Upload "guide.md"\n> # Café\n>\n> Refunds take five days.\n>   - unless' in answer


def test_an_upload_is_read_in_its_encoding(space):
    for name in ("utf-16", "utf-16-le", "cp1252"):
        source = space.upload(GUIDE.encode(name)).json()
        assert (
            space.admin.get(f"{space.url}/sources/{source['id']}").json()["text"] == GUIDE.strip()
        )


def test_a_file_that_is_no_text_gets_a_clear_message(space):
    assert "Save it as text" in space.upload(b"\x89PNG\r\n\x1a\n\0\0").json()["detail"]
    assert "cannot be empty" in space.upload(b"").json()["detail"]
    assert refusal(space.upload(b"x" * (limits.UPLOAD_BYTES + 1))) == (413, "too_large")
    assert "100,000" in space.upload(b"x" * (limits.TEXT_LENGTH + 1)).json()["detail"]
    assert space.read()["sources"] == []


def test_a_secret_is_refused_wherever_it_is_put(space):
    link = {"kind": "link", "title": "Bug", "text": "It rounds.", "link": "https://git.example/1"}
    refused = [
        space.try_add(**link | {field: f"{link[field]}?{SECRET}"}) for field in list(link)[1:]
    ]
    refused.append(space.upload(SECRET.encode()))
    refused += [space.admin.patch(space.url, {field: SECRET}) for field in ("name", "instructions")]
    assert {refusal(one) for one in refused} == {(400, "secret_detected")}
    assert not any(SECRET.encode() in one.content for one in refused)


def test_a_link_is_http_or_https(space):
    fields = {"kind": "link", "title": "Bug 12", "text": "Totals round twice."}
    for link in ("", "javascript:alert(1)", "ftp://git.example/", "https://", "http://[x", "/12"):
        assert space.try_add(**fields, link=link).json()["field"] == "link"
    space.add(**fields, link="https://git.example/issues/12")
    assert 'Link "Bug 12" https://git.example/issues/12\n> Totals' in space.ask("totals")["text"]


def test_a_chapter_on_one_line_is_still_found(space):
    space.note("The till hums along. " * 2_000 + "Refunds take five days.")
    assert "Refunds take five days." in space.ask("refunds", budget=500)["text"]


def test_a_full_space_refuses_more_and_keeps_what_it_has(space, monkeypatch):
    monkeypatch.setattr(limits, "SOURCES_PER_SPACE", 2)
    monkeypatch.setattr(limits, "TEXT_PER_SPACE", 20)
    url = f"{space.url}/sources/{space.note('Refunds are slow.')['id']}"
    assert refusal(space.admin.patch(url, {"text": "word " * 5})) == (409, "limit_reached")
    space.note("a")
    assert "2 sources" in space.try_add(kind="note", title="b", text="b").json()["detail"]
    assert "Refunds are slow." in space.ask("refunds")["text"]
    assert Source.objects.count() == 2


def test_own_spaces_never_expire_and_are_exported_and_erased(cast, space):
    build(space.admin, "Mine", instructions="Be brief.").note("Refunds take five days.")
    with time_machine.travel(timezone.now() + timedelta(days=400)):
        call_command("expire")
    lines = b"".join(space.admin.get("/api/v1/user/export").streaming_content).splitlines()
    (own,) = (one for one in map(json.loads, lines) if one["type"] == "space")
    assert (own["name"], own["instructions"]) == ("Mine", "Be brief.")
    assert own["sources"][0]["text"] == "Refunds take five days."

    assert erase_own_data(actor=Actor(cast.writer)).counts["spaces"] == 1
    assert listed(api(cast.writer)) == ["Checkout"]


@pytest.mark.django_db(transaction=True)
def test_edited_removed_and_deleted_text_leaves_the_database_files(space):
    def stored():
        if connection.vendor != "sqlite":
            rows = Source.objects.values_list("text", "passages__text")
            return {word for word in words if word in str(list(rows))}
        file = Path(connection.settings_dict["NAME"])
        data = b"".join(part.read_bytes() for part in file.parent.glob(f"{file.name}*"))
        return {word for word in words if word.encode() in data}

    words = ("zorblatt", "quuxify", "frobnitz")
    edited, removed, _ = (f"{space.url}/sources/{space.note(word)['id']}" for word in words)
    assert stored() == set(words)
    succeeded(space.admin.patch(edited, {"text": "Plain."}))
    assert stored() == {"quuxify", "frobnitz"}
    space.admin.delete(removed)
    assert stored() == {"frobnitz"}
    space.admin.delete(space.url)
    assert stored() == set()


def test_a_note_may_say_that_it_is_generated(space):
    space.note("Generated by the release tool, do not edit.\n\nRefunds take five days.")
    assert "five days" in space.ask("refunds")["text"]
