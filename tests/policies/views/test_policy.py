from datetime import timedelta

import pytest
from django.utils import timezone

from facts.models import Memory
from policies import policy_fields
from policies.actions import levels, teams
from policies.actors import Actor
from policies.forms.policy import PolicyForm
from policies.impact import impact_of
from policies.policy_fields import read_policy
from tests.cast import join, set_policy
from tests.policies.views.clients import signed_in, words

ACME = "/orgs/acme/policy"


def saved(level):
    level.refresh_from_db()
    return read_policy(level)


def filled(level, **changes):
    values = saved(level) | changes
    values["excluded_paths"] = "\n".join(values["excluded_paths"])
    return {name: "" if value is None else value for name, value in values.items()}


def test_a_change_is_previewed_and_then_saved(cast):
    for age in (1, 10, 20):
        used = timezone.now() - timedelta(days=age)
        Memory.objects.create(
            kind="fact", repository=cast.shop, organization=cast.acme, last_used_at=used
        )
    client, form = signed_in(cast.owner), filled(cast.acme, retention_days=7)
    preview = words(client.post(ACME, form))
    assert "5 users affected 1 repository affected 2 of the facts would be deleted" in preview
    assert "Retention 28 days 7 days" in preview
    assert saved(cast.acme)["retention_days"] == 28
    client.post(ACME, form | {"confirm": "yes", "shown": "retention_days"})
    assert saved(cast.acme)["retention_days"] == 7


def test_confirming_keeps_what_another_owner_changed_meanwhile(cast):
    form = filled(cast.acme, retention_days=7)
    set_policy(cast.executive, cast.acme, memory="disabled")
    signed_in(cast.owner).post(ACME, form | {"confirm": "yes", "shown": "retention_days"})
    assert saved(cast.acme).items() >= {"memory": "disabled", "retention_days": 7}.items()


@pytest.mark.parametrize("name", ["corp", "acme", "shop"])
def test_an_untouched_form_changes_nothing(cast, name):
    level = getattr(cast, name)
    url = f"{level.get_absolute_url()}/policy"
    response = signed_in(cast.executive).post(url, filled(level), follow=True)
    assert "Nothing was changed" in words(response)


def test_switching_a_repository_off_warns_of_the_clock(cast):
    form = filled(cast.shop, memory="disabled")
    preview = words(signed_in(cast.admin).post("/repos/acme/shop/policy", form))
    assert "memories that no agent can use are deleted" in preview


def test_bad_input_is_marked_and_kept(cast):
    form = filled(cast.acme, retention_days=400, excluded_paths=["*.pem", "!keep"])
    text = words(signed_in(cast.owner).post(ACME, form))
    assert "less than or equal to 365" in text
    assert "*.pem !keep !keep: negation is not supported" in text


def test_an_auditor_reads_and_cannot_save(cast):
    client = signed_in(cast.auditor)
    assert all(field.disabled for field in client.get(ACME).context["form"].fields.values())
    assert client.post(ACME, filled(cast.acme, memory="disabled")).status_code == 403


def test_what_the_enterprise_locks_is_shown_and_keeps_its_own_value(cast):
    set_policy(cast.executive, cast.corp, memory="disabled", surfaces=["cli"], retention_days=9)
    client = signed_in(cast.owner)
    text = words(client.get(ACME))
    assert "In effect: Off Locked by the enterprise corp" in text
    assert "In effect: 9 days Limited by the enterprise corp" in text
    form = filled(cast.acme, memory="disabled", surfaces=[])
    client.post(ACME, form | {"confirm": "yes"})
    assert saved(cast.acme)["memory"] == "enabled"
    assert saved(cast.acme)["surfaces"] == ["cloud_agent", "code_review"]


def test_a_new_kind_or_setting_needs_no_change_to_the_form(cast, monkeypatch):
    monkeypatch.setitem(policy_fields.SWITCHES, "kinds", ["facts", "preferences", "sessions"])
    monkeypatch.setitem(policy_fields.FIELDS, "user", ("kinds", "is_bot"))
    html = str(PolicyForm(cast.reader))
    assert 'value="sessions"' in html
    assert 'type="checkbox" name="is_bot"' in html


def test_impact_counts_only_where_the_policy_in_effect_changes(cast):
    other = levels.create_organization(actor=Actor(cast.operator), slug="b", enterprise=cast.corp)
    join(other, cast.reader)
    set_policy(cast.reader, memory="disabled")
    on, off = (impact_of(cast.corp, {"memory": mode}) for mode in ("enabled", "disabled"))
    assert (on.users, on.opted_out, on.repositories) == (2, 1, 0)
    assert (off.users, off.opted_out, off.repositories) == (5, 1, 1)
    longer = impact_of(cast.corp, {"retention_days": 100})
    assert (longer.users, longer.deleted) == (0, {})


def test_a_repository_change_affects_all_who_can_read_it(cast):
    assert impact_of(cast.shop, {"memory": "disabled"}).users == 5
    owner = Actor(cast.owner)
    team = teams.create_team(actor=owner, organization=cast.acme, name="web")
    teams.add_team_member(actor=owner, team=team, user=cast.member)
    teams.set_team_role(actor=owner, team=team, repository=cast.shop, role="read")
    assert impact_of(cast.shop, {"memory": "disabled"}).users == 6
