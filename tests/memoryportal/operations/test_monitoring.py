"""What an operator watches: the status page, metrics, logs and the deployment check."""

import json
from datetime import timedelta

import psutil
import pytest
from django.core.management import call_command
from django.utils import timezone
from django_q.models import Task
from prometheus_client.parser import text_string_to_metric_families

from facts.actions.grace import EXPIRY_TASK
from facts.models import Mirror
from memoryportal.operations.tasks import HEARTBEAT_TASK
from tests.hosted import call_tool, set_up_shop
from tests.policies.views.clients import signed_in
from tests.portal import wait_for
from tests.shop import refusal

TOKEN = {"Authorization": "Bearer scraper"}


def ran(task, minutes_ago):
    at = timezone.now() - timedelta(minutes=minutes_ago)
    Task.objects.create(id=f"{task[-6:]}{minutes_ago}", func=task, started=at, stopped=at)


@pytest.mark.django_db
def test_the_status_page_names_problems_but_no_repository_or_memory(shop):
    shop.remember()
    operator = signed_in(shop.cast.operator)
    ran(HEARTBEAT_TASK, 4)
    assert "No worker has reported" in operator.get("/site/status").text
    ran(HEARTBEAT_TASK, 1)
    assert "No expiry sweep" in operator.get("/site/status").text
    ran(EXPIRY_TASK, 50)
    assert "Nothing needs your attention" in operator.get("/site/status").text

    Mirror.objects.update(error="The host git.private.example refused.")
    page = operator.get("/site/status").text
    assert "1 in acme" in page
    assert not [word for word in ("shop", "private.example", "cents") if word in page]
    assert signed_in(shop.cast.owner).get("/site/status").status_code == 403


@pytest.mark.django_db
def test_metrics_need_their_token(client, settings):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = "scraper"
    for wrong in ({}, {"Authorization": "Bearer scrape"}):
        assert client.get("/metrics", headers=wrong).status_code == 401
    text = client.get("/metrics", headers=TOKEN, HTTP_HOST="10.0.0.7").text
    assert 'memoryportal_requests_total{method="GET",route="/metrics",status="401"}' in text
    assert "memoryportal_worker_up 0.0" in text


@pytest.mark.django_db
def test_a_node_is_ready_only_with_the_databases_key(client, settings):
    assert client.get("/readyz").json() == {"status": "ready"}
    settings.SECRET_KEY = "another"
    assert refusal(client.get("/readyz")) == (503, "wrong_secret_key")
    call_command("acceptkey")
    assert client.get("/readyz").status_code == 200


def counted(portal, route):
    families = text_string_to_metric_families(portal.get("/metrics", headers=TOKEN).text)
    samples = [sample for family in families for sample in family.samples]
    calls = [sample for sample in samples if sample.name == "memoryportal_requests_total"]
    return sum(sample.value for sample in calls if sample.labels["route"] == route)


def test_several_processes_share_their_port_their_metrics_and_a_json_log(make_portal, tmp_path):
    env = {"MEMORYPORTAL_METRICS_TOKEN": "scraper", "MEMORYPORTAL_LOG_FORMAT": "json"}
    portal = make_portal(env=env, arguments=["--only", "web", "--processes", "2"]).start()
    hosted = set_up_shop(portal, tmp_path / "shop")
    first = psutil.Process(portal.process.pid)
    (second,) = [child for child in first.children() if "server.web" in str(child.cmdline())]
    for resting in (first, second):
        resting.suspend()
        replies = [portal.get("/readyz") for _ in range(3)]
        resting.resume()
    assert counted(portal, "/readyz") == 6

    wish = {"scope": "user", "subject": "zorblatt", "fact": "Say zorblatt."}
    assert not call_tool(portal, hosted.token(), "store_memory", **wish).get("isError")
    hosted.admin.get("/user/preferences", params={"q": "zorblatt"})
    assert counted(portal, "store_memory") == 1
    lines = [json.loads(line) for line in portal.output.splitlines() if line.startswith("{")]
    by_id = {line["request_id"]: line for line in lines}
    assert by_id[replies[0].headers["X-Request-Id"]]["route"] == "/readyz"
    log = hosted.admin.get("/user/audit-log/export", params={"phrase": "action:preference.create"})
    (tool_call,) = [line for line in lines if line.get("route") == "store_memory"]
    assert tool_call["status"] == 200
    assert tool_call["request_id"] in log.text
    assert "zorblatt" not in portal.output

    portal.kill()
    wait_for(lambda: not second.is_running() or second.status() == "zombie", "the other to end")


def test_the_deployment_check_is_clean_behind_a_proxy(make_portal):
    portal = make_portal(env={"MEMORYPORTAL_PUBLIC_URL": "https://memory.example.com"})
    assert "no issues" in portal.manage("check", "--deploy", "--fail-level", "WARNING")
