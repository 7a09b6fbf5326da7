from playwright.sync_api import expect

from tests.browser.conftest import assert_accessible
from tests.cast import api
from tests.memoryportal.history.conftest import History


def test_a_user_finds_reads_and_deletes_a_session_and_an_owner_the_rest(cast, sign_in):
    history = History(api(cast.writer, "cli"))
    history.save("rounding", title="Find the lost cent", goals="Totals are off by one cent.")
    history.save(
        "rounding",
        title="Round VAT per line",
        goals="Invoices must add up to the cent.",
        actions=["Reproduced it with three items at 0.99", "Moved rounding into vat()"],
        next_steps="Backfill last month's invoices.",
        files=["billing/money.py", "docs/api.md"],
        plan="1. Fix the rounding\n2. Backfill",
        artifacts={"cases.csv": "price,count\n0.99,3\n"},
    )
    history.save("login", repo=None, title="認証トークンの更新")
    page = sign_in(cast.writer)
    page.goto("/settings/sessions")
    assert_accessible(page)
    search = page.get_by_role("searchbox", name="Search your history")
    search.fill("invoice")
    search.press("Enter")
    expect(page.get_by_text("認証トークンの更新")).to_have_count(0)
    page.get_by_role("link", name="Round VAT per line").click()
    page.get_by_text("cases.csv").first.click()
    expect(page.get_by_text("0.99,3")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="Delete").click()
    page.get_by_role("button", name="Delete 1 session").click()
    expect(page.get_by_text("Deleted 1 session.")).to_be_visible()

    sign_in(cast.owner).goto("/orgs/acme/sessions")
    assert_accessible(page)
    page.get_by_role("link", name="Delete the sessions of writer").click()
    page.get_by_role("button", name="Delete 1 session").click()
    expect(page.get_by_text("No sessions yet")).to_be_visible()
