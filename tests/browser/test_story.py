"""The portal's main job from end to end: a real server, a real browser, and agents over MCP."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.cast import PASSWORD
from tests.hosted import call_tool
from tests.repos import Repo
from tests.shop import FILES, VERSION_FACT, succeeded


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def says(page, text):
    expect(page.get_by_role("main")).to_contain_text(text)


def newcomer(browser, portal, name, *options):
    """An account, whose person sets a password by the one-time link and so is signed in."""
    link = re.search(r"http\S+", portal.manage("adduser", name, *options))[0]
    page = browser.new_page(base_url=portal.url)
    page.goto(link)
    for field in ("password1", "password2"):
        page.locator(f"[name={field}]").fill(PASSWORD)
    press(page, "Set the password")
    return page


def test_enable_remember_check_prune_opt_out_export_and_audit(browser, portal, tmp_path):
    git = Repo(tmp_path / "shop")
    git.commit(FILES)
    owner = newcomer(browser, portal, "owner", "--operator")
    admin, user = newcomer(browser, portal, "admin"), newcomer(browser, portal, "user")
    api = portal.api(portal.token("owner", "admin"))
    succeeded(api.post("/orgs", json={"slug": "acme", "name": "Acme"}))
    succeeded(api.post("/orgs/acme/repos", json={"name": "shop", "clone_url": str(git.path)}))
    for name, role in (("admin", "admin"), ("user", "write")):
        succeeded(api.put(f"/orgs/acme/members/{name}", json={"role": "member"}))
        succeeded(api.put(f"/repos/acme/shop/members/{name}", json={"role": role}))
    reviewer, cloud = portal.token("admin", "code_review"), portal.token("user", "cloud_agent")

    def recall():
        return call_tool(portal, cloud, "recall_memories", repo="acme/shop")["structuredContent"]

    # The user's own switch is on, and that enables nothing.
    user.goto("/settings/memory")
    expect(user.get_by_role("radio", name=re.compile("^On"))).to_be_checked()
    press(user, "Save")
    says(user, "you cannot opt in before an owner switches it on")
    assert recall()["notices"][0]["level"] == "organization"

    owner.goto("/orgs/acme/policy")
    owner.get_by_role("radio", name=re.compile("^On")).check()
    press(owner, "Review changes")
    press(owner, "Save policy")
    says(owner, "saved")

    call_tool(
        portal, reviewer, "store_memory", scope="repository", repo="acme/shop", **VERSION_FACT
    )
    wish = {"subject": "commits", "fact": "Keep commits small.", "citations": 'User input: "small"'}
    call_tool(portal, cloud, "store_memory", scope="user", **wish)
    recalled = recall()
    assert len(recalled["facts"][0]["citations"]) == 3
    assert VERSION_FACT["fact"] in recalled["text"]
    assert wish["fact"] in recalled["text"]

    git.commit({"server/routes.go": FILES["server/routes.go"].replace("v2.1.4", "v2.2.0")})
    succeeded(api.post("/repos/acme/shop/sync"))
    recalled = recall()
    assert (recalled["facts"], len(recalled["recheck"])) == ([], 1)
    assert VERSION_FACT["fact"] not in recalled["text"]

    admin.goto("/repos/acme/shop/facts")
    admin.get_by_role("link", name="API version").click()
    expect(admin.locator("tr.added")).to_contain_text("v2.2.0")
    admin.get_by_role("link", name="Delete").click()
    press(admin, "Delete 1 fact")
    says(admin, "Deleted 1 fact.")
    assert recall()["recheck"] == []

    user.goto("/settings/memory")
    user.get_by_role("radio", name=re.compile("^Off")).check()
    press(user, "Save")
    says(user, "opted out")
    assert (recall()["text"], recall()["notices"][0]["level"]) == ("", "user")

    owner.goto("/orgs/acme/preferences")
    owner.get_by_role("link", name="Export those of user").click()
    with owner.expect_download() as download:
        press(owner, "Download")
    assert json.loads(Path(download.value.path()).read_text())["fact"] == wish["fact"]
    owner.goto("/orgs/acme/preferences")
    owner.get_by_role("link", name="Delete those of user").click()
    press(owner, "Delete 1 preference")
    says(owner, "No preferences yet")

    owner.goto("/orgs/acme/audit-log")
    steps = ("policy.update", "fact.create", "preference.create", "fact.delete", "user.opt_out")
    newest_first = reversed((*steps, "preference.export", "preference.delete"))
    assert re.search(".*".join(newest_first), owner.inner_text("main"), re.DOTALL)
    says(owner, "admin deleted 1 fact in acme/shop")
    portal.manage("verifyaudit")
