"""A form that was opened before a change never undoes that change."""

import pytest

from memoryportal.spaces.models import Source
from policies.forms.policy import PolicyForm
from policies.models import Organization, User
from policies.views import own_memory
from tests.cast import set_policy
from tests.policies.views.clients import signed_in, words
from tests.routes.browsing import Html, every_page, form_on, undone
from tests.routes.world import world  # noqa: F401

POLICY = "/orgs/acme/policy"
# Values that are valid where a changed word is not.
OTHERS = {"remotes": ["git.invalid/a/b"], "known_hosts": [], "clone_url": [], "claim": []}


def other_values(form, name):
    """Up to two values for a control, which differ from its own."""
    controls = [one for one in form.controls if one["name"] == name]
    kind, now = controls[0]["type"], form.values().get(name, [])
    if kind == "checkbox":
        return [now[1:] if now else [controls[0].get("value", "on")]]
    if kind in ("radio", "select"):
        offered = controls[0].get("options") or [one["value"] for one in controls]
        return [[value] for value in offered if [value] != now][:2]
    values = {"number": ["11", "12"]}.get(kind, ["first", "second"])
    return [[value] for value in OTHERS.get(name, values)]


def save(form, **changes):
    response = form.send(**changes)
    if not response.streaming and b'name="confirm"' in response.content:
        response = Html(response).forms[-1].send()
    return response


def shown(client, path, position, name):
    page = client.get(path)
    forms = Html(page).forms if page.status_code == 200 else []
    values = forms[position].values().get(name, []) if position < len(forms) else None
    return values and [line for value in values for line in value.strip().splitlines() or [""]]


@pytest.mark.slow
def test_no_form_of_any_page_undoes_a_newer_change(world):  # noqa: F811
    """Whatever a page shows again after it was saved is a saved value, and is tried in two tabs."""
    covered, lost = set(), []
    for route, path, client in every_page(world):
        if route.startswith("E/"):
            continue  # An organization has the same pages, with more fields.
        page = client.get(path)
        is_page = page.status_code == 200 and not page.streaming
        for position, form in enumerate(Html(page).forms if is_page else ()):
            typed = [one for one in form.controls if one["type"] not in ("hidden", "password")]
            if not any(form.values().get(one["name"], [""])[0].strip() for one in typed):
                continue
            for name in dict.fromkeys(one["name"] for one in typed if one["type"] != "file"):
                if not (values := other_values(form, name)):
                    continue
                newer, *others = values
                with undone():
                    first = save(form, form_id="first", **{name: newer})
                    if first.status_code != 302 or shown(client, path, position, name) != newer:
                        continue
                    covered.add((route, name))
                    for changes in ({}, *({name: other} for other in others)):
                        save(form, **changes)
                        if not set(newer) <= set(
                            now := shown(client, path, position, name) or []
                        ) or (not changes and now != newer):
                            lost.append((route, name, changes, now))
    assert lost == []
    assert covered >= {
        ("settings/memory", "memory"),
        ("O/policy", "excluded_paths"),
        ("O/policy", "kinds"),
        ("O/members", "role"),
        ("O/members", "base_role"),
        ("R/settings", "remotes"),
        ("R/mirror", "username"),
        ("R/facts/<id>/edit", "fact"),
        ("S/settings", "instructions"),
        ("S/sharing", "role"),
        ("S/sources/<source_id>", "text"),
    }


def test_an_opt_out_survives_a_tick_in_another_tab(cast):
    client = signed_in(cast.writer)
    one, other = (form_on(client, "/settings/memory", "Save") for _ in range(2))
    one.send(memory="disabled")
    said = words(other.send(kinds=["facts"], follow=True))
    user = User.objects.get(username="writer")
    assert (user.memory, sorted(user.kinds_off)) == ("disabled", ["preferences", "sessions"])
    assert "A change made after you opened the page is kept too: Memory." in said


def test_two_owners_exclusions_are_merged(cast):
    set_policy(cast.owner, cast.acme, excluded_paths=["/old", "/mine-to-drop", "/theirs-to-drop"])
    form = form_on(signed_in(cast.owner), POLICY, "Review")
    set_policy(cast.executive, cast.acme, excluded_paths=["/old", "/mine-to-drop", "*.pem"])
    confirmation = Html(form.send(excluded_paths="/old\n/theirs-to-drop\n*.key")).form("Save")
    set_policy(cast.executive, cast.acme, excluded_paths=["/old", "/mine-to-drop", "*.pem", "/a"])
    confirmation.send()
    assert Organization.objects.get(slug="acme").excluded_paths == ["/old", "*.pem", "/a", "*.key"]


def test_two_edits_of_a_note_show_both_texts_and_a_second_save_decides(world):  # noqa: F811
    url = "/spaces/{<space>}/sources/{<source>}".format_map(world.arguments)
    mine, theirs = (
        form_on(signed_in(u), url, "Save") for u in (world.cast.writer, world.cast.admin)
    )
    theirs.send(title="Plan B", text="Wait <b>a week</b>.")
    refused = mine.send(text="Ship today.")
    assert refused.status_code == 409
    assert "which is: Wait <b>a week</b>." in words(refused)
    assert Source.objects.get().text == "Wait <b>a week</b>."
    Html(refused).form("Save").send()
    assert Source.objects.values_list("title", "text").get() == ("Plan B", "Ship today.")


@pytest.mark.parametrize("step", ["Review", "Save"])
@pytest.mark.parametrize(
    ("own", "lock", "asked"),
    [
        ({"memory": "disabled"}, {"memory": "disabled"}, {"memory": "enabled"}),
        ({"memory": "enabled"}, {"memory": "enabled"}, {"memory": "disabled"}),
        ({"kinds": ["facts"]}, {"kinds": ["facts"]}, {"kinds": ["facts", "sessions"]}),
    ],
)
def test_a_save_that_a_new_lock_overrules_is_refused(cast, step, own, lock, asked):
    set_policy(cast.owner, cast.acme, **own)
    form = form_on(signed_in(cast.owner), POLICY, "Review")
    if step == "Save":
        form, asked = Html(form.send(**asked)).form("Save"), {}
    set_policy(cast.executive, cast.corp, **lock)
    said = words(form.send(follow=True, **asked))
    assert "The enterprise corp has locked this" in said
    assert "The policy is saved" not in said


def test_a_lock_that_was_lifted_meanwhile_changes_no_setting(cast):
    set_policy(cast.executive, cast.corp, memory="disabled", kinds=["facts"])
    form = form_on(signed_in(cast.owner), POLICY, "Review")
    set_policy(cast.executive, cast.corp, memory="delegate", kinds=["facts", "sessions"])
    save(form, retention_days=9)
    acme = Organization.objects.get(slug="acme")
    assert (acme.retention_days, acme.memory, acme.kinds_off) == (9, "enabled", [])


def test_a_change_between_reading_and_writing_is_not_undone(cast, monkeypatch):
    form = form_on(signed_in(cast.writer), "/settings/memory", "Save")

    class Overtaken(PolicyForm):
        def clean(self):
            set_policy(User.objects.get(username="writer"), kinds=["facts", "sessions"])
            return super().clean()

    monkeypatch.setattr(own_memory, "PolicyForm", Overtaken)
    assert "at the same moment" in words(form.send(kinds=["facts", "preferences"]))
    assert User.objects.get(username="writer").kinds_off == ["preferences"]
