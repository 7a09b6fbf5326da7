from pathlib import Path

from playwright.sync_api import expect

from facts.actions import import_jobs
from facts.models import Import
from tests.browser.conftest import assert_accessible
from tests.facts.exchange.helpers import fact, jsonl, preference
from tests.shop import VERSION_FACT


def choose(page, data):
    page.get_by_label("File").set_input_files({"name": "m.jsonl", "mimeType": "", "buffer": data})


def download(page):
    with page.expect_download() as started:
        page.get_by_role("button", name="Download").click()
    return Path(started.value.path()).read_bytes()


def test_an_admin_exports_and_tries_an_import(shop, sign_in):
    shop.remember(), shop.remember(**VERSION_FACT)
    page = sign_in(shop.cast.admin)
    page.goto("/repos/acme/shop/facts/export")
    assert_accessible(page)
    data = download(page)
    page.goto("/repos/acme/shop/facts/import")
    choose(page, data + jsonl(fact(), "{", fact("Lint.", "gone.py")))
    page.get_by_role("button", name="Dry run").click()
    expect(page.get_by_role("link", name="2 skipped")).to_be_visible()
    assert_accessible(page)


def test_a_user_imports_without_scripts_then_erases(shop, sign_in, new_page, monkeypatch):
    monkeypatch.setattr(import_jobs, "LINES_WITHOUT_A_WORKER", 0)
    plain = sign_in(shop.cast.writer, on=new_page(java_script_enabled=False))
    plain.goto("/settings/data")
    choose(plain, jsonl(preference()))
    plain.get_by_role("button", name="Import").click()
    expect(plain.get_by_text("Waiting for a worker")).to_be_visible()
    import_jobs.run_import(Import.objects.get().pk)
    expect(plain.get_by_role("link", name="1 created")).to_be_visible(timeout=15_000)

    shop.remember()
    page = sign_in(shop.cast.writer)
    page.goto("/settings/data")
    assert_accessible(page)
    page.get_by_role("link", name="Erase my data").click()
    assert_accessible(page)
    page.get_by_role("button", name="Erase my data").click()
    expect(page.get_by_text("You are the author of 1 shared fact.")).to_be_visible()
    expect(page.get_by_role("heading", name="Your data was erased")).to_be_visible()
