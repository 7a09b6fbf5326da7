from playwright.sync_api import expect

from policies.actions import devices
from tests.browser.conftest import assert_accessible
from tests.facts.views.overviews.helpers import ENTERPRISE, ORG, REPO, stock


def test_an_owner_follows_a_number_to_its_rows(cast, sign_in):
    stock(cast)
    page = sign_in(cast.executive)
    for url in ("/", ENTERPRISE, REPO, ORG):
        page.goto(url)
        assert_accessible(page)
    page.get_by_role("link", name="Evidence changed 1").click()
    expect(page.locator(".hits > li")).to_have_count(1)
    expect(page.locator(".hits")).to_contain_text("The text about edited.")
    page.get_by_text("More filters").click()
    assert_accessible(page)


def test_search_works_on_a_narrow_screen_without_javascript(cast, sign_in, new_page):
    stock(cast)
    narrow = new_page(java_script_enabled=False, viewport={"width": 375, "height": 700})
    page = sign_in(cast.owner, on=narrow)
    for url in ("/", ORG, REPO, "/search", "/settings/connect"):
        page.goto(url)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, url
    page.get_by_label("Search all facts").fill("fading")
    page.keyboard.press("Enter")
    expect(page.locator(".hits mark").first).to_have_text("fading")


def test_a_newcomer_connects_a_terminal(cast, sign_in):
    codes = devices.request_codes(name="laptop", surface="cli", address="192.0.2.1")
    page = sign_in(cast.member)
    page.goto("/")
    assert_accessible(page)
    page.get_by_role("link", name="Connect an agent", exact=True).click()
    page.get_by_text("Cursor Untested").click()
    assert_accessible(page)
    page.get_by_role("link", name="approve in this browser").click()
    page.get_by_label("Code from your terminal").fill(codes.user_code.lower())
    page.keyboard.press("Enter")
    expect(page.get_by_text("not this browser's address")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("heading", name="Your terminal is approved")).to_be_visible()
    assert devices.exchange_for_token(device_code=codes.device_code)[0].user == cast.member
