from playwright.sync_api import expect

from tests.browser.conftest import assert_accessible
from tests.memoryportal.code_search.indexing import work
from tests.memoryportal.context.test_breakdown import BROKEN, INSTRUCTIONS, PYTHON

REPO = "/repos/acme/shop"
MARKUP = "<img src=x onerror=alert(1)>"


def test_an_admin_sees_the_window_and_a_malformed_file_breaks_nothing(shop, sign_in):
    servers = '{"mcpServers": {"docs": {"url": "https://docs.invalid/mcp?key=hush"}}}'
    shop.push(INSTRUCTIONS | {".mcp.json": servers})
    shop.store()
    shop.prefer(by="admin")
    page = sign_in(shop.cast.admin)
    page.goto(REPO)
    page.get_by_role("link", name="Context", exact=True).click()
    expect(page.locator(".notice", has_text=BROKEN)).to_contain_text("not valid YAML")
    python = page.locator("li:has(.badge)", has_text=PYTHON)
    expect(python).to_contain_text("Not here")
    page.get_by_label("Path").fill("billing/money.py")
    page.get_by_label("Window in tokens").fill("8000")
    page.get_by_role("button", name="Measure").click()
    expect(python).to_contain_text("Loaded")
    expect(page.get_by_text("Agents compact at 80%: 6,400")).to_be_visible()
    expect(page.get_by_text("repeats an instruction")).to_be_visible()
    assert "hush" not in page.content()
    assert_accessible(page)
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

    sign_in(shop.cast.reader).reload()
    expect(page.get_by_role("heading", name="Instruction files")).to_be_visible()
    expect(page.get_by_role("heading", name="Advice")).to_have_count(0)


def test_an_admin_switches_the_index_on_and_searches(shop, sign_in):
    shop.push({"docs/cents.html": f"{MARKUP} whole cents\n"})
    page = sign_in(shop.cast.admin)
    page.goto(f"{REPO}/search")
    page.get_by_role("link", name="Open the policy").click()
    page.get_by_label("Index the code for search").check()
    page.get_by_role("button", name="Review changes").click()
    page.get_by_role("button", name="Save policy").click()
    expect(page.locator(".notice.tone-green")).to_be_visible()
    page.get_by_role("link", name="Code search").click()
    expect(page.get_by_text("about to be built")).to_be_visible()
    work()
    page.get_by_label("Search the code").fill("whole cents")
    page.keyboard.press("Enter")
    expect(page.get_by_text("billing/money.py:1-7")).to_be_visible()
    expect(page.locator(".line", has_text="onerror")).to_contain_text(MARKUP)
    assert_accessible(page)
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
