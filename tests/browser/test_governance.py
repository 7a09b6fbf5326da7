"""The daily work of owners and users, and every governance page's look, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from policies import roles
from policies.actions import members, teams
from policies.actors import Actor
from tests.browser.conftest import assert_accessible
from tests.cast import PASSWORD, join, set_policy, token_for

PAGES = [
    "/enterprises/corp/policy",
    "/enterprises/corp/organizations",
    "/orgs/acme/policy",
    "/orgs/acme/members",
    "/orgs/acme/members?q=nobody",
    "/orgs/acme/members/invitations",
    "/orgs/acme/repositories",
    "/orgs/acme/teams",
    "/orgs/acme/teams/web",
    "/orgs/acme/teams/web/repositories",
    "/orgs/acme/teams/web/settings",
    "/orgs/acme/access?user=reader&repository=shop",
    "/orgs/acme/settings/delete",
    "/repos/acme/shop/policy",
    "/repos/acme/shop/members",
    "/repos/acme/shop/settings",
    "/settings/memory",
    "/settings/organizations",
    "/settings/tokens",
    "/settings/tokens/new",
    "/site/organizations",
    "/site/enterprises",
]
PHONE = {"width": 375, "height": 700}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def go(page, name):
    page.get_by_role("navigation", name="Main").get_by_role("link", name=name, exact=True).click()


def says(page, text):
    expect(page.get_by_role("main")).to_contain_text(text)


def test_every_page_is_accessible_and_fits_a_phone(cast, sign_in):
    owner = Actor(cast.owner)
    team = teams.create_team(actor=owner, organization=cast.acme, name="web")
    teams.add_team_member(actor=owner, team=team, user=cast.member)
    teams.set_team_role(actor=owner, team=team, repository=cast.shop, role="read")
    members.invite(actor=owner, tenant=cast.acme, role="member", user=cast.operator)
    set_policy(cast.executive, cast.corp, surfaces=["cli"], excluded_paths=["*.pem"])
    join(cast.corp, cast.operator, "owner")
    token_for(cast.operator)
    page = sign_in(cast.operator)
    desktop = page.viewport_size
    for url in PAGES:
        assert page.goto(url).ok, url
        assert_accessible(page)
        page.set_viewport_size(PHONE)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], url
        page.set_viewport_size(desktop)


@pytest.mark.parametrize("script", [True, False], ids=["with script", "without script"])
def test_the_owner_enables_and_then_the_user_opts_out(cast, sign_in, new_page, script):
    set_policy(cast.owner, cast.acme, memory="disabled")
    user = sign_in(cast.writer, on=new_page(java_script_enabled=script))
    user.goto("/settings/memory")
    says(user, "you cannot opt in before an owner switches it on")

    owner = sign_in(cast.owner, on=new_page(java_script_enabled=script))
    owner.goto("/orgs/acme/policy")
    owner.get_by_role("radio", name=re.compile("^On")).check()
    owner.get_by_role("checkbox", name="Cloud agents").uncheck()
    owner.get_by_label("Content exclusion").fill('- "*.pem"\n- /vendor/**')
    press(owner, "Review changes")
    says(owner, "5 users affected")
    press(owner, "Keep editing")
    expect(owner.get_by_role("checkbox", name="Cloud agents")).not_to_be_checked()
    press(owner, "Review changes")
    press(owner, "Save policy")
    expect(owner.get_by_label("Content exclusion")).to_have_value("*.pem\n/vendor/**")

    user.reload()
    facts = user.get_by_role("row", name="Repository facts").get_by_role("cell")
    expect(facts).to_have_text(["On", "Off", "On"])
    user.get_by_role("radio", name=re.compile("^Off")).check()
    press(user, "Save")
    expect(facts).to_have_text(["Off", "Off", "Off"])

    go(owner, "Access checker")
    owner.get_by_label("Username").fill("writer")
    owner.get_by_label("Repository").select_option("shop")
    press(owner, "Check access")
    says(owner, "writer has opted out")


def test_the_preview_and_form_errors_are_accessible(cast, sign_in):
    page = sign_in(cast.owner)
    page.goto("/orgs/acme/policy")
    page.get_by_role("radio", name=re.compile("^Off")).check()
    page.get_by_label("Retention").fill("7")
    page.get_by_label("Content exclusion").fill("!keep")
    press(page, "Review changes")
    says(page, "negation is not supported")
    assert_accessible(page)
    page.get_by_label("Content exclusion").fill("*.pem")
    press(page, "Review changes")
    says(page, "the expiry clock runs on")
    assert_accessible(page)


def test_an_owner_invites_promotes_and_removes(cast, sign_in, new_page):
    page = sign_in(cast.owner)
    page.goto("/orgs/acme/members")
    page.get_by_label("Username").fill("outsider")
    press(page, "Invite")
    says(page, "outsider is invited")

    invitee = sign_in(cast.outsider, on=new_page())
    invitee.goto("/settings/organizations")
    press(invitee, "Accept acme")
    says(invitee, "until you choose a billing entity")

    page.reload()
    page.get_by_label("Role of outsider", exact=True).select_option("owner")
    press(page, "Change the role of outsider")
    says(page, "outsider now has the owner role")

    page.get_by_label("Find a person").fill("r")
    page.get_by_role("search", name="Filter").get_by_label("Role").select_option("member")
    press(page, "Filter")
    page.wait_for_url(re.compile("role=member"))
    page.get_by_label("Select all rows").check()
    says(page, "3 selected")
    press(page, "Remove")
    says(page, "3 people")
    press(page, "Remove")
    says(page, "Removed 3 people")
    left = {user.username for user in roles.members(cast.acme)}
    assert left == {"owner", "auditor", "admin", "outsider"}


def test_a_token_is_created_copied_and_revoked(cast, sign_in, new_page):
    page = sign_in(cast.reader, on=new_page(permissions=["clipboard-read", "clipboard-write"]))
    page.goto("/settings/tokens")
    page.get_by_role("link", name="Create your first token").click()
    page.get_by_label("Name").fill("laptop")
    page.get_by_label("acme/shop").check()
    press(page, "Create token")
    page.wait_for_load_state()
    press(page, "Copy the token")
    says(page, "Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith(cast.reader.tokens.get().prefix)
    assert_accessible(page)
    go(page, "Tokens")
    page.get_by_role("link", name="Revoke laptop").click()
    press(page, "Revoke token")
    says(page, "No tokens yet")


def test_deleting_a_repository_asks_for_the_password_and_the_name(cast, sign_in):
    page = sign_in(cast.admin, recently=False)
    page.goto("/repos/acme/shop/settings")
    page.get_by_role("link", name="Delete repository").click()
    page.locator("[type=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_label("Type acme/shop to confirm").fill("acme/shop")
    press(page, "Delete this repository")
    says(page, "The repository acme/shop is deleted")


def test_the_theme_follows_the_system_until_one_is_chosen(cast, sign_in, new_page):
    page = sign_in(cast.reader, on=new_page(color_scheme="dark"))
    page.goto("/settings/tokens")
    expect(page.locator("html")).to_have_attribute("data-bs-theme", "dark")
    press(page, "Account menu of reader")
    press(page, "Light")
    assert_accessible(page)
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-bs-theme", "light")


def test_times_are_in_the_zone_of_the_viewer(cast, sign_in, new_page):
    token_for(cast.reader)
    cast.reader.tokens.update(expires_at="2099-01-01T20:00:00Z")
    page = sign_in(cast.reader, on=new_page(timezone_id="Asia/Tokyo", locale="en-US"))
    page.goto("/settings/tokens")
    says(page, "Jan 2, 2099")


def test_the_keyboard_can_skip_the_sidebar(cast, sign_in):
    page = sign_in(cast.reader)
    page.goto("/settings/tokens")
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_role("link", name="New token")).to_be_focused()


def test_the_menus_of_a_phone_need_no_script(cast, sign_in, new_page):
    page = sign_in(cast.reader, on=new_page(viewport=PHONE, java_script_enabled=False))
    page.goto("/settings/memory")
    expect(page.get_by_role("navigation", name="Main")).to_be_hidden()
    press(page, "Menu")
    go(page, "Tokens")
    says(page, "No tokens yet")
    press(page, "Account menu of reader")
    press(page, "Sign out")
    expect(page).to_have_url(re.compile("/accounts/login"))
