import re
from html import unescape

import pytest

from facts import states
from facts.models import DailyCount, Memory
from tests.cast import join, set_policy
from tests.facts.views.overviews.helpers import ENTERPRISE, ORG, REPO, fact
from tests.policies.views.clients import signed_in, words

TEXTS = ("plain", "edited", "fading", "waiting", "keyfile", "combination", "foreign")


def panels(user, url):
    return signed_in(user).get(url).context["panels"]


def counts(user, url):
    total = panels(user, url).total
    return dict(total.states), total.pending, total.expiring


def links(response):
    content = response.content.decode().partition("<main")[2]
    return {unescape(url) for url in re.findall(r'href="(/(?!static)[^"#]*)', content)}


def test_each_role_counts_what_it_may_know(stocked):
    readable = {"verified": 3, "changed": 1}
    in_shop = readable | {"excluded": 1}
    for url in (ORG, REPO):
        assert counts(stocked.reader, url) == (readable, 0, 1)
        assert counts(stocked.admin, url) == (in_shop, 1, 1)
    assert counts(stocked.member, ORG) == ({}, 0, 0)
    assert counts(stocked.auditor, REPO) == (in_shop, 1, 1)
    for user, url in ((stocked.auditor, ORG), (stocked.executive, ENTERPRISE)):
        assert counts(user, url) == (in_shop | {"missing": 1}, 1, 1)


@pytest.mark.parametrize("url", [ENTERPRISE, ORG, REPO])
def test_outsiders_and_mere_operators_find_nothing(stocked, url):
    for user in (stocked.outsider, stocked.operator):
        assert signed_in(user).get(url).status_code == 404


def test_text_is_shown_only_to_those_who_may_read_it(stocked):
    def shown(user):
        client = signed_in(user)
        pages = " ".join(words(client.get(url)) for url in ("/", ORG, REPO))
        return {text for text in TEXTS if f"about {text}" in pages}

    readable = {"plain", "edited", "fading"}
    assert shown(stocked.admin) == readable | {"waiting", "keyfile"}
    assert shown(stocked.reader) == readable
    assert shown(stocked.auditor) == shown(stocked.member) == set()
    assert "vault" not in words(signed_in(stocked.reader).get(ORG))


def test_an_auditor_who_also_reads_gets_only_a_readers_text(stocked):
    join(stocked.corp, stocked.reader, "auditor")
    page = words(signed_in(stocked.reader).get(REPO))
    assert "about plain" in page
    assert "about waiting" not in page
    assert "about keyfile" not in page


@pytest.mark.slow
@pytest.mark.parametrize("role", ["executive", "auditor", "admin", "reader", "member"])
def test_every_link_opens_for_its_viewer(stocked, role):
    client = signed_in(getattr(stocked, role))
    urls = {url for page in ("/", ENTERPRISE, ORG, REPO) for url in links(client.get(page))}
    assert len(urls) > 2
    assert {url for url in urls if client.get(url, follow=True).status_code != 200} == set()


@pytest.mark.parametrize("role", ["owner", "reader"])
def test_numbers_lead_to_as_many_rows(stocked, role):
    client = signed_in(getattr(stocked, role))
    shown = client.get(ORG).context["panels"]
    numbers = [(one.count, one.url) for one in shown.evidence]
    numbers += [(shown.total.active, shown.urls["active"]), (1, shown.urls["expiring"])]
    numbers += [(shown.total.pending, shown.urls["queue"])]
    for count, url in numbers:
        assert client.get(url).context["page"].paginator.count == count, url


def test_a_repositorys_numbers_lead_to_its_own_list(shop):
    shop.remember()
    shop.remember(subject="tests", fact="Run make test.", citations=["Makefile:2"])
    shop.edit("billing/money.py", "amount * 100", "amount * 1000")
    client = signed_in(shop.cast.reader)
    evidence = client.get(REPO).context["panels"].evidence
    assert [one.count for one in evidence] == [1, 1, 0, 0]
    for one in evidence:
        assert one.url.startswith(f"{REPO}/facts?")
        assert client.get(one.url).context["table"].paginator.count == one.count


def test_a_state_from_an_older_commit_is_never_shown_as_current(shop):
    owner = shop.cast.owner
    shop.remember()
    states.refresh_states(shop.cast.shop)
    assert counts(owner, ORG)[0] == {"verified": 1}
    shop.edit("billing/money.py", "amount * 100", "amount * 1000")
    assert Memory.objects.get().state == "verified"
    assert counts(owner, ORG)[0] == {"checking": 1}
    assert counts(owner, REPO)[0] == counts(owner, ORG)[0] == {"changed": 1}


def test_each_organization_has_its_own_cutoff(stocked):
    join(stocked.rival, stocked.owner, "owner")
    set_policy(stocked.outsider, stocked.rival, retention_days=60)
    rival_shop = stocked.rival.repositories.get()
    for days in (40, 55, 61):
        fact(rival_shop, f"unused for {days}", unused_for=days)
    total = panels(stocked.owner, "/").total
    assert (total.active, total.expiring) == (6 + 3, 1 + 1)
    set_policy(stocked.executive, stocked.corp, retention_days=10)
    assert panels(stocked.owner, "/").total.active == 5 + 3


def test_activity_covers_the_period_and_today_is_live(stocked):
    def totals(url=ORG, user=stocked.reader):
        return [series.total for series in panels(user, url).series]

    assert totals() == [9, 4, 3]
    assert totals(user=stocked.owner) == [59, 4, 3]
    assert totals(f"{ORG}?days=90") == [109, 4, 3]
    assert totals(f"{ORG}?days=7") == [9, 0, 3]
    assert totals(f"{ORG}?days=-1") == [9, 4, 3]
    DailyCount.objects.filter(count=2).update(count=12)
    assert totals() == [19, 4, 3]
    agents = panels(stocked.reader, ORG).agents
    assert [(one.label, one.count) for one in agents] == [("(unnamed)", 12), ("claude", 7)]


def test_opt_outs_and_failing_mirrors_are_for_those_who_oversee(stocked):
    set_policy(stocked.writer, memory="disabled")
    set_policy(stocked.member, memory="read_only")
    told = "1 of 5 with a seat opted out, and 1 chose read-only"
    owner, auditor, reader = (
        words(signed_in(user).get(ORG)) for user in (stocked.owner, stocked.auditor, stocked.reader)
    )
    assert told in owner
    assert told in auditor
    assert told in words(signed_in(stocked.executive).get(ENTERPRISE))
    assert "The host said no." in owner
    assert "1 failing" in auditor
    assert "The host said no." not in auditor
    assert "Opt-outs" not in reader


def test_a_member_sees_their_own_standing(stocked):
    client = signed_in(stocked.member)
    assert "needs the read role on a repository here" in words(client.get(ORG))
    set_policy(stocked.owner, stocked.acme, memory="disabled")
    page = client.get(ORG)
    assert "Memory is off for the organization acme. An owner can switch it on." in words(page)
    assert f"{ORG}/policy" not in page.content.decode()


def test_it_says_why_ranking_is_by_keyword(cast, settings, tmp_path):
    client = signed_in(cast.member)
    assert "MEMORYPORTAL_EMBEDDING_MODEL is off" in words(client.get(ORG))
    settings.EMBEDDING_MODEL, settings.DATA_FOLDER = "some/model", tmp_path
    assert "not been downloaded" in words(client.get(ORG))


def test_it_says_when_ranking_is_hybrid(cast, with_model):
    assert "Hybrid" in words(signed_in(cast.member).get(ORG))
