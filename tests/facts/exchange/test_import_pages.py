from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone
from django_q.models import OrmQ

from facts.actions import erase, import_jobs
from facts.models import Import, Memory
from policies.actors import Actor
from tests.facts.exchange.helpers import fact, jsonl, preference
from tests.policies.views.clients import signed_in, words

FACTS = "/repos/acme/shop/facts/import"
OWN = "/settings/data/import"


def upload(client, url, data, do="import"):
    return client.post(url, {"file": SimpleUploadedFile("m.jsonl", data), "do": do}, follow=True)


def all_tables():
    with connection.cursor() as cursor:
        names = connection.introspection.table_names(cursor)
        return str([cursor.execute(f'SELECT * FROM "{n}"') and cursor.fetchall() for n in names])


@pytest.fixture
def queued(cast, monkeypatch):
    monkeypatch.setattr(import_jobs, "LINES_WITHOUT_A_WORKER", 1)
    client = signed_in(cast.writer)
    upload(client, OWN, jsonl(preference(), "zanzibar"))
    return client, Import.objects.get()


def test_a_short_file_is_done_at_once(shop):
    writer, data = signed_in(shop.cast.writer), jsonl(fact(), "{")
    assert "Nothing was stored" in words(upload(writer, FACTS, data, "dry_run"))
    assert not Memory.objects.exists()
    report = upload(writer, FACTS, data)
    assert "1 pending 0 skipped 1 failed" in words(report)
    assert [line.line for line in report.context["table"].data] == [1, 2]
    assert "The line is not valid JSON" in words(report)
    assert "Pending" not in words(writer.get(f"{report.request['PATH_INFO']}?outcome=failed"))
    assert signed_in(shop.cast.admin).get(report.request["PATH_INFO"]).status_code == 404
    assert signed_in(shop.cast.reader).get(FACTS).status_code == 403


def test_an_unreadable_file_is_explained_on_the_form(cast):
    assert "is a JSON array" in words(upload(signed_in(cast.writer), OWN, b"[]"))
    assert not Import.objects.exists()


def test_a_long_file_waits_unreadably_and_goes_as_the_worker_starts(queued):
    client, job = queued
    assert OrmQ.objects.get().args() == (job.pk,)
    assert "import_jobs" in all_tables()
    assert "zanzibar" not in all_tables()
    assert client.get(job.get_absolute_url())["Refresh"] == "2"
    import_jobs.run_import(job.pk)
    import_jobs.run_import(job.pk)
    report = client.get(job.get_absolute_url())
    assert "1 created 0 reinforced 0 pending 0 skipped 1 failed" in words(report)
    assert "Refresh" not in report
    assert Import.objects.get().sealed_file == ""
    assert "zanzibar" not in all_tables()


@pytest.mark.parametrize("state", ["queued", "running"])
def test_an_import_whose_worker_is_gone_ends(queued, state):
    client, job = queued
    Import.objects.update(state=state, alive_at=timezone.now() - timedelta(minutes=31))
    assert "Upload the file again" in words(client.get(job.get_absolute_url()))
    assert Import.objects.get().sealed_file == ""


def test_the_sweep_drops_old_reports(queued):
    assert import_jobs.sweep_imports() == 0
    Import.objects.update(alive_at=timezone.now() - timedelta(days=1))
    assert import_jobs.sweep_imports() == 1


def test_erasing_cancels_an_import(cast, queued):
    erase.erase_own_data(actor=Actor(cast.writer))
    import_jobs.run_import(queued[1].pk)
    assert not Memory.objects.exists()
