"""Building a space in the browser, sharing it, and reading it as an agent over MCP."""

from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect
from starlette.testclient import TestClient

from memoryportal.mcp.http import create_app
from tests.browser.conftest import assert_accessible
from tests.cast import token_for
from tests.memoryportal.spaces.helpers import add_vault
from tests.shop import succeeded


def over_mcp(token, method, **params):
    """The portal's own /mcp application, on the database that the pages use."""
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}

    def send():
        with TestClient(create_app(), base_url="http://localhost") as client:
            return succeeded(client.post("/mcp", json=message, headers=headers))["result"]

    # Playwright keeps an event loop of its own in this thread.
    with ThreadPoolExecutor() as pool:
        return pool.submit(send).result()


def called(token, name, **arguments):
    return over_mcp(token, "tools/call", name=name, arguments=arguments)["content"][0]["text"]


def offered(token):
    return {tool["name"] for tool in over_mcp(token, "tools/list")["tools"]}


def add(page, button, **fields):
    page.get_by_role("link", name=button).click()
    for label, value in fields.items():
        field = page.locator(f"main [name={label}]")
        fill = {"repository": field.select_option, "file": field.set_input_files}
        fill.get(label, field.fill)(value)
    page.get_by_role("button", name="Add to space").click()
    expect(page.get_by_text("is added")).to_be_visible()


def test_a_space_is_built_shared_and_read_with_one_source_hidden(shop, sign_in, tmp_path):
    cast, guide = shop.cast, tmp_path / "guide.md"
    add_vault(cast, tmp_path / "vault")
    guide.write_bytes("\ufeff# Guide\r\n\r\nShow cents with two digits.\r\n".encode())
    token, page = token_for(cast.reader), sign_in(cast.writer)

    page.goto("/orgs/acme")
    page.get_by_role("link", name="Spaces").click()
    page.get_by_role("link", name="New space").click()
    page.get_by_label("Name").fill("Checkout")
    page.get_by_label("Description").fill("The new till, from basket to receipt.")
    page.get_by_label("Instructions").fill("Prices include VAT.")
    assert_accessible(page)
    page.get_by_role("button", name="Create space").click()
    add(page, "Add code", repository="acme/shop", path="billing")
    add(page, "Add code", repository="acme/vault", path="ledger/payroll.py")
    add(page, "Add a note", title="Rounding", text="Round to cents once, at the end.")
    add(page, "Upload a file", file=guide)
    add(page, "Add a link", title="Bug 12", link="https://git.example/12", text="Lost cents.")
    expect(page.get_by_text("acme/vault:ledger/payroll.py")).to_be_visible()
    assert_accessible(page)
    address, id = page.url, page.url.rpartition("/")[2]
    assert "ask_space" not in offered(token)

    page.get_by_role("link", name="Sharing").click()
    page.get_by_label("Username").fill("reader")
    page.get_by_role("button", name="Share", exact=True).click()
    expect(page.get_by_text("shared with reader as viewer")).to_be_visible()
    assert_accessible(page)

    assert {"list_spaces", "ask_space"} <= offered(token)
    assert f"[{id}] Checkout (acme) The new till" in called(token, "list_spaces")
    answer = called(token, "ask_space", id=id, query="cents")
    for seen in (
        "include VAT",
        "def to_cents",
        "at the end",
        "two digits",
        "Lost cents",
        "read: 1",
    ):
        assert seen in answer
    assert "zorblatt" in called(token_for(cast.writer), "ask_space", id=id, query="cents")

    sign_in(cast.reader).goto("/settings/spaces")
    assert_accessible(page)
    page.get_by_role("link", name="Checkout").click()
    expect(page).to_have_url(address)
    expect(page.get_by_text("1 source is hidden")).to_be_visible()
    overview = page.content()
    page.get_by_role("link", name="Ask", exact=True).click()
    page.get_by_label("Query").fill("cents")
    page.get_by_role("button", name="Ask").click()
    expect(page.locator("pre")).to_have_text(answer)
    assert_accessible(page)
    for hidden in ("vault", "ledger", "payroll", "zorblatt"):
        assert hidden not in answer + overview + page.content()
