"""The audit stream, against an https receiver on loopback."""

import base64
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from standardwebhooks import Webhook

from audit.chain import checkpoint
from memoryportal.operations import audit_stream
from memoryportal.operations.models import AuditStream
from tests.gitservers import _write_certificate
from tests.policies.views.clients import signed_in, words
from tests.portal import wait_for
from tests.shop import succeeded

SECRET = "whsec_" + base64.b64encode(b"s" * 32).decode()


class Receiver:
    def __init__(self, folder):
        self.certificate, self.key = folder / "receiver.pem", folder / "receiver.key"
        _write_certificate(self.certificate, self.key)
        self.port, self.status, self.requests = 0, 204, []

    def start(self):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                receiver.requests.append((body, dict(self.headers)))
                self.send_response(receiver.status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()

        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, self.key)
        self.server = HTTPServer(("127.0.0.1", self.port), Handler)
        self.server.socket = context.wrap_socket(self.server.socket, server_side=True)
        self.port = self.server.server_port
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def stop(self):
        self.server.shutdown()
        self.server.server_close()

    @property
    def settings(self):
        url = f"https://127.0.0.1:{self.port}/audit"
        given = {"URL": url, "SECRET": SECRET, "CA_BUNDLE": str(self.certificate)}
        return {f"AUDIT_STREAM_{name}": value for name, value in given.items()}

    def events(self):
        """In the order of their first arrival. A wrong signature raises."""
        found = {}
        for body, headers in list(self.requests):
            Webhook(SECRET).verify(body, headers)
            found |= {event["id"]: event for event in json.loads(body)["data"]}
        return list(found.values())


@pytest.fixture
def receiver(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    receiver = Receiver(tmp_path)
    receiver.start()
    yield receiver
    receiver.stop()


def test_every_event_arrives_after_both_sides_restart(receiver, make_portal):
    portal = make_portal(env={f"MEMORYPORTAL_{k}": v for k, v in receiver.settings.items()})
    admin = portal.start().api(portal.add_user("owner", "--operator", surface="admin"))
    wait_for(receiver.events, "the first events")
    receiver.stop()
    slugs = [f"org-{number}" for number in range(5)]
    for slug in slugs:
        succeeded(admin.post("/orgs", json={"slug": slug}))
    portal.kill_all()
    portal.start()
    receiver.start()

    size = succeeded(admin.get("/site/audit-log/checkpoint"))["size"]
    wait_for(lambda: len(receiver.events()) >= size, "the missed events")
    events = receiver.events()
    assert [event["id"] for event in events] == list(range(1, size + 1))
    assert [event["org"] for event in events if event["action"] == "org.create"] == slugs


@pytest.mark.parametrize("fault", [500, 307, "certificate"])
def test_a_failure_shows_and_loses_nothing(cast, receiver, settings, monkeypatch, fault):
    monkeypatch.setattr(audit_stream, "EVENTS_AT_ONCE", 10)
    for name, value in receiver.settings.items():
        setattr(settings, name, value)
    if fault == "certificate":
        settings.AUDIT_STREAM_CA_BUNDLE = ""
    else:
        receiver.status = fault
    for _ in range(2):
        audit_stream.send_pending()
    assert len(receiver.requests) == (0 if fault == "certificate" else 1)
    operator, size = signed_in(cast.operator), checkpoint().size
    page = words(operator.get("/site/status"))
    assert f"Events yet to send {size}," in page
    assert str(fault) in page

    receiver.status, settings.AUDIT_STREAM_CA_BUNDLE = 200, str(receiver.certificate)
    receiver.requests.clear()
    AuditStream.objects.update(busy_until=None)
    audit_stream.send_pending()
    assert [event["id"] for event in receiver.events()] == list(range(1, size + 1))
    assert audit_stream.backlog() == audit_stream.Backlog(0, None, "")


@pytest.mark.parametrize(
    ("name", "value"), [("URL", "http://127.0.0.1:1/"), ("SECRET", ""), ("SECRET", "whsec_é")]
)
def test_a_bad_setting_stops_the_start(receiver, make_portal, name, value):
    given = receiver.settings | {f"AUDIT_STREAM_{name}": value}
    done = make_portal(env={f"MEMORYPORTAL_{k}": v for k, v in given.items()}).run(
        "manage", "check"
    )
    assert done.returncode and f"MEMORYPORTAL_AUDIT_STREAM_{name}" in done.stderr
