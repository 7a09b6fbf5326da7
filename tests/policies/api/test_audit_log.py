import csv
import io
import json
from io import BytesIO

import pytest

from audit.chain import audited
from audit.models import Event
from audit.stored_chain import verify_stored_chain
from audit.verifier import AuditCheckpoint
from policies.actions import levels
from policies.actors import Actor
from policies.api.audit_log import EventSerializer
from policies.events import log_event
from tests.cast import agent, api, join, set_policy

ACME = "/api/v1/orgs/acme/audit-log"
OWN = "/api/v1/user/audit-log"
SITE = "/api/v1/site/audit-log"


def events(user, route, phrase=""):
    return api(user).get(route, {"phrase": phrase}).json()["results"]


def download(reply):
    return b"".join(reply.streaming_content).decode()


def test_an_event_has_names_and_a_sentence(cast):
    client = api(cast.admin)
    changed = client.patch("/api/v1/repos/acme/shop/policy", {"memory": "disabled"})
    (event,) = events(
        cast.executive, "/api/v1/enterprises/corp/audit-log", "action:policy repo:shop"
    )
    assert event.keys() == EventSerializer().fields.keys()
    assert (event["actor"], event["org"], event["repo"]) == ("admin", "acme", "acme/shop")
    assert event["request_id"] == changed["X-Request-Id"]
    assert event["data"] == {"old": {"memory": "enabled"}, "new": {"memory": "disabled"}}
    assert event["sentence"] == (
        "admin changed the policy of acme/shop: memory from enabled to disabled."
    )


@pytest.mark.parametrize("suffix", ["", "/export", "/checkpoint"])
def test_who_reads_which_log(cast, suffix):
    def status(user, route, surface="admin"):
        return api(user, surface).get(route + suffix).status_code

    assert [status(user, ACME) for user in (cast.owner, cast.auditor, cast.executive)] == [200] * 3
    assert [status(cast.admin, ACME), status(cast.owner, ACME, "cli")] == [403, 403]
    assert [status(cast.outsider, ACME), status(cast.operator, ACME)] == [404, 404]
    assert status(cast.operator, SITE) == 200
    assert [status(cast.executive, SITE), status(cast.operator, SITE, "cli")] == [403, 403]


@pytest.mark.parametrize("suffix", ["", "/export"])
def test_an_agent_does_not_read_its_users_log(cast, suffix):
    assert api(cast.writer).get(OWN + suffix).status_code == 200
    assert api(cast.writer, "cli").get(OWN + suffix).status_code == 403


def test_an_opt_out_shows_in_each_organization_without_naming_the_other(cast):
    join(cast.rival, cast.writer)
    set_policy(cast.writer, memory="disabled", billing_entity="rival", kinds=["facts"])
    set_policy(cast.writer, billing_entity="acme")
    for reader, slug, other in ((cast.owner, "acme", "rival"), (cast.outsider, "rival", "acme")):
        route = f"/api/v1/orgs/{slug}/audit-log"
        assert [e["user"] for e in events(reader, route, "action:user.opt_out")] == ["writer"]
        everything = download(api(reader).get(f"{route}/export"))
        for secret in (other, "billing_entity", "organization:"):
            assert secret not in everything
    assert "rival" in str(events(cast.writer, OWN, "action:policy.update"))


def test_a_bulk_event_tells_each_person_who_did_it_and_nothing_of_the_others(cast):
    with audited():
        log_event(
            agent(cast.owner, "admin"),
            "preference.export",
            at=cast.acme,
            user=cast.reader,
            also=[cast.writer],
            count=31337,
        )
    (seen,) = events(cast.writer, OWN, "action:preference")
    assert (seen["actor"], seen["org"]) == ("owner", "acme")
    assert (seen["user"], seen["token"], seen["data"]) == (None, None, {})
    assert "reader" not in download(api(cast.writer).get(f"{OWN}/export"))
    assert events(cast.writer, OWN, "user:reader") == []
    assert events(cast.writer, OWN, "action:preference -user:reader") == [seen]
    for party in (cast.owner, cast.reader):
        (whole,) = events(party, OWN, "action:preference user:reader")
        assert whole["data"] == {"count": 31337}


def test_an_organization_does_not_learn_the_counts_of_its_enterprise(cast):
    with audited():
        log_event(
            Actor(cast.executive), "preference.delete", at=cast.corp, also=[cast.acme], count=9
        )
    corp = "/api/v1/enterprises/corp/audit-log"
    assert [e["data"] for e in events(cast.executive, corp, "action:preference")] == [{"count": 9}]
    assert [e["data"] for e in events(cast.owner, ACME, "action:preference")] == [{}]


def test_a_recreated_name_starts_an_empty_log_and_the_site_keeps_the_deletion(cast):
    levels.delete_level(actor=Actor(cast.owner), level=cast.acme)
    levels.create_organization(actor=Actor(cast.operator), slug="acme")
    assert [event["action"] for event in events(cast.operator, ACME, "org:acme")] == ["org.create"]
    assert [e["actor"] for e in events(cast.operator, SITE, "action:org.delete")] == ["owner"]


@pytest.mark.parametrize("start", ["", "&after=0"])
def test_pages_miss_and_repeat_nothing_while_events_arrive(cast, start):
    client, url, seen = api(cast.owner), f"{ACME}?per_page=4{start}", []
    in_log = Event.objects.filter(entries__log=cast.acme.log).values_list("id", flat=True)
    at_first = sorted(in_log.all(), reverse=True)
    while url:
        page = client.get(url).json()
        seen, url = seen + [event["id"] for event in page["results"]], page["next"]
        if url:
            set_policy(cast.owner, cast.acme, retention_days=100 + len(seen))
    assert seen == (sorted(in_log.all()) if start else at_first)


def test_an_export_is_recorded_before_its_first_byte_and_ends_there(cast):
    reply = api(cast.auditor).get(f"{ACME}/export")
    noted = Event.objects.latest("id")
    assert (noted.action, noted.actor) == ("audit_log.export", "auditor")
    set_policy(cast.owner, cast.acme, retention_days=3)
    exported = [json.loads(line) for line in download(reply).splitlines()]
    assert exported == [e for e in reversed(events(cast.owner, ACME)) if e["id"] <= noted.id]


def test_a_csv_export_follows_the_phrase(cast):
    reply = api(cast.owner).get(f"{ACME}/export", {"format": "csv", "phrase": "action:repo"})
    assert reply["Content-Disposition"].endswith('.csv"')
    assert [row["repo"] for row in csv.DictReader(io.StringIO(download(reply)))] == ["acme/shop"]


@pytest.mark.parametrize("suffix", ["", "/export"])
def test_a_bad_phrase_is_refused_and_exports_nothing(cast, suffix):
    reply = api(cast.owner).get(ACME + suffix, {"phrase": "acter:owner"})
    assert (reply.status_code, reply.json()["code"]) == (400, "invalid_phrase")
    assert not Event.objects.filter(action="audit_log.export").exists()


def test_the_checkpoint_is_that_of_the_chain(cast):
    saved = AuditCheckpoint.from_file(BytesIO(api(cast.auditor).get(f"{ACME}/checkpoint").content))
    assert verify_stored_chain([saved]) == saved
