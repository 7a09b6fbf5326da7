"""Make the README's screenshots from the demo: python -m docs.screenshots"""

import re
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from tests.portal import Portal, wait_for

FOLDER = Path(__file__).parent / "images"


def sign_in(page: Page, portal: Portal, name: str) -> None:
    password = wait_for(lambda: re.search(rf"^  {name} +(\w+)", portal.output, re.M), "passwords")
    page.goto("/accounts/login/")
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(password[1])
    page.get_by_role("button", name="Sign in").click()


def shoot(page: Page) -> None:
    page.goto("/repos/acme/shop")
    page.screenshot(path=FOLDER / "overview.png")
    page.goto("/repos/acme/shop/facts")
    page.get_by_role("link", name="payment retries").click()
    page.screenshot(path=FOLDER / "changed-fact.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        portal = Portal(Path(scratch) / "home", arguments=["--demo"])
        try:
            portal.start()
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(base_url=portal.url, viewport={"width": 1280, "height": 800})
            sign_in(page, portal, "owner")
            shoot(page)
        finally:
            portal.close()


if __name__ == "__main__":
    main()
