import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from audit.chain import checkpoint
from audit.models import Event
from policies.views.audit_log import PER_PAGE
from tests.audit.conftest import append
from tests.cast import set_policy
from tests.policies.views.clients import signed_in

ACME = "/orgs/acme/audit-log"


@pytest.mark.parametrize("suffix", ["", "/export", "/checkpoint"])
@pytest.mark.parametrize(
    ("url", "statuses"),
    [
        (ACME, {"auditor": 200, "admin": 403, "outsider": 404, "operator": 404}),
        ("/enterprises/corp/audit-log", {"executive": 200, "owner": 403, "outsider": 404}),
        ("/site/audit-log", {"operator": 200, "executive": 403}),
    ],
)
def test_who_opens_which_page(cast, url, statuses, suffix):
    found = {name: signed_in(getattr(cast, name)).get(url + suffix) for name in statuses}
    assert {name: reply.status_code for name, reply in found.items()} == statuses


def test_ones_own_log_is_only_ones_own(cast):
    page = signed_in(cast.reader).get("/settings/audit-log").text
    assert "gave reader the read role in acme/shop" in page
    assert "gave writer" not in page


def test_text_stays_text(cast):
    set_policy(cast.owner, cast.acme, excluded_paths=["<script>"])
    client = signed_in(cast.owner)
    for phrase in ("", "<script>", "actor:<script>"):
        page = client.get(ACME, {"phrase": phrase}).text
        assert "&lt;script&gt;" in page
        assert "<script>" not in page


def test_older_events_are_a_link_away_at_the_same_cost(cast, django_assert_num_queries):
    client = signed_in(cast.owner)
    client.get(ACME)
    with CaptureQueriesContext(connection) as few:
        assert client.get(ACME).context["older"] is None
    count = len(few)
    added = [append(logs=[cast.acme.log]).id for _ in range(PER_PAGE + 1)]
    with django_assert_num_queries(count):
        assert f"?before={added[1]}" in client.get(ACME).text
    assert client.get(ACME, {"before": added[1]}).context["rows"][0].event.id == added[0]


@pytest.mark.parametrize(("recently", "status"), [(True, 200), (False, 302)])
def test_an_export_needs_a_recent_sign_in(cast, recently, status):
    form = {"confirm": "yes", "format": "csv"}
    reply = signed_in(cast.owner, recently=recently).post(f"{ACME}/export", form)
    assert reply.status_code == status
    assert Event.objects.filter(action="audit_log.export").exists() == recently


def test_the_checkpoint_is_a_download(cast):
    reply = signed_in(cast.auditor).get(f"{ACME}/checkpoint")
    assert reply["Content-Disposition"].startswith("attachment")
    assert reply.json() == checkpoint().as_json()
