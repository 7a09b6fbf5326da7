"""Walk through reference/git-hosts.md against a real Gitea, for its pictures.

python manage.py shell --settings tests.settings -c "import docs.host_screenshots as s; s.main()"
"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from docs.screenshots import FOLDER
from tests.memoryportal.hosts.gitea import PASSWORD, SHOP, Gitea, bumped, fill, running_gitea
from tests.portal import Portal, wait_for
from tests.shop import VERSION_FACT, succeeded

SET_PASSWORD = (
    "from policies.models import User\n"
    f"user = User.objects.get(); user.set_password({PASSWORD!r}); user.save()"
)


def connect(page: Page, portal: Portal, gitea: Gitea) -> None:
    token, callback = fill(gitea), f"{portal.url}/orgs/acme/host/callback"
    options = {"name": "Memory Portal", "redirect_uris": [callback], "confidential_client": True}
    application = gitea.call("POST", "/user/applications/oauth2", **options)
    page.goto("/orgs/acme/host")
    page.get_by_label("Username").fill("mia")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("Gitea or Forgejo").check()
    page.get_by_label("Address").fill(gitea.url)
    page.get_by_label("Organization or group").fill("acme")
    page.get_by_label("Access token").fill(token)
    page.get_by_label("Client ID").fill(application["client_id"])
    page.get_by_label("Client secret").fill(application["client_secret"])
    page.get_by_role("button", name="Connect and list").click()
    page.get_by_label("Follow all repositories").check()
    page.screenshot(path=FOLDER / "git-host.png")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("button", name="Sync now").click()


def link_by_signing_in(page: Page) -> None:
    page.goto("/settings/hosts")
    page.get_by_role("link", name="Sign in with the host").click()
    page.locator("#user_name").fill("mia")
    page.locator("#password").fill(PASSWORD)
    page.get_by_role("button", name="Sign In").click()
    page.get_by_role("button", name="Authorize Application").click()
    page.get_by_text("You are linked to mia").wait_for()


def review(page: Page, gitea: Gitea) -> None:
    gitea.commit(
        "acme/shop", bumped("sdk/constants.ts"), by="mia", branch="main", new_branch="bump"
    )
    gitea.call("POST", f"{SHOP}/pulls", "mia", title="Bump the API", base="main", head="bump")
    wait_for(lambda: gitea.call("GET", f"{SHOP}/commits/bump/statuses"), "the check")
    page.goto(f"{gitea.url}/acme/shop/pulls/1")
    page.locator(".comment-list").screenshot(path=FOLDER / "pull-request.png")
    text = "/remember SDK calls time out after three seconds."
    said = {"path": "sdk/constants.ts", "new_position": 3, "body": text}
    gitea.call("POST", f"{SHOP}/pulls/1/reviews", "mia", event="COMMENT", comments=[said])
    wait_for(lambda: gitea.call("GET", f"{SHOP}/pulls/1/reviews")[1:], "the reply")
    page.goto(f"{gitea.url}/acme/shop/pulls/1/files")
    page.locator(".diff-file-box").first.screenshot(path=FOLDER / "remember.png")


def walk_through(page: Page, portal: Portal, gitea: Gitea) -> None:
    admin = portal.api(portal.add_user("mia", "--operator", surface="admin"))
    portal.manage("shell", "-v0", "-c", SET_PASSWORD)
    succeeded(admin.post("/orgs", json={"slug": "acme", "name": "Acme"}))
    succeeded(admin.patch("/orgs/acme/policy", json={"memory": "enabled"}))
    connect(page, portal, gitea)
    link_by_signing_in(page)
    succeeded(admin.post(f"{SHOP}/facts", json=VERSION_FACT))
    review(page, gitea)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, running_gitea() as gitea:
        trust = {"MEMORYPORTAL_GIT_CA_BUNDLE": str(gitea.ca_bundle)}
        portal = Portal(Path(scratch) / "home", env=trust)
        try:
            portal.start()
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                size = {"width": 1280, "height": 900}
                page = browser.new_page(
                    base_url=portal.url, viewport=size, ignore_https_errors=True
                )
                page.set_default_timeout(90_000)
                walk_through(page, portal, gitea)
        finally:
            portal.close()
