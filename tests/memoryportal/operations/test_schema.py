"""Generated requests, fitting the OpenAPI document and not, to every operation that it has."""

from contextlib import suppress

import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.core.control import SkipTest
from schemathesis.specs.openapi import checks

from tests.hosted import set_up_shop
from tests.memoryportal.operations.writers import UNLIMITED
from tests.shop import succeeded

EXAMPLES = 3
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
NAMES = {"enterprise": "corp", "org": "acme", "repo": "shop", "team": "core", "user": "owner"}
METHODS = ["get", "post", "put", "patch", "delete"]


@schemathesis.serializer("application/x-ndjson")
def as_bytes(context, value):
    return getattr(value, "data", None) or str(value).encode(errors="replace")


def set_up(portal, folder):
    """A token that owns everything but is no operator's, so the portal fetches no URL it names."""
    hosted = set_up_shop(portal, folder)
    portal.manage("adduser", "deputy")
    succeeded(hosted.admin.post("/enterprises", json={"slug": "corp", "name": "Corp"}))
    for level in ("enterprises/corp", "orgs/acme"):
        succeeded(hosted.admin.put(f"/{level}/members/deputy", json={"role": "owner"}))
    succeeded(hosted.admin.post("/orgs/acme/teams", json={"name": "core"}))
    token = portal.token("deputy", "admin")
    fact = hosted.store(hosted.agent())["id"]
    wish = {"subject": "tabs", "fact": "Use tabs."}
    wish = succeeded(portal.api(token).post("/user/preferences", json=wish))["memory"]["id"]
    return token, {"facts": fact, "memories": fact, "preferences": wish}


def least_destructive_first(operation):
    ends_the_run = operation.method == "delete" and "/tokens/" in operation.path
    return ends_the_run, METHODS.index(operation.method), -operation.path.count("/")


def aim(case, ids):
    """At things that exist, and keep their names. Made-up ones would only ever meet a 404."""
    kind = case.path.partition("/{id}")[0].rpartition("/")[2]
    named = NAMES | ({"id": ids[kind]} if kind in ids else {})
    for name in named.keys() & (case.path_parameters or {}).keys():
        case.path_parameters[name] = named[name]
    if case.method == "PATCH" and isinstance(case.body, dict):
        case.body.pop("name", None)
        case.body.pop("slug", None)


def cases_for(operation):
    cases = []

    @settings(
        max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    def collect(case):
        cases.append(case)

    given(operation.as_strategy())(collect)()
    if operation.body or operation.query:
        # Nothing is unfit where any bytes or any text will do.
        with suppress(Unsatisfiable, SkipTest):
            given(operation.as_strategy(generation_mode=GenerationMode.NEGATIVE))(collect)()
    return cases


def test_no_request_gets_a_500_or_a_reply_outside_the_schema(make_portal, new_database, tmp_path):
    portal = make_portal(env=new_database() | UNLIMITED, arguments=["--only", "web"]).start()
    token, ids = set_up(portal, tmp_path / "shop")
    schema = schemathesis.openapi.from_dict(portal.get("/api/schema").json())
    # Or many an unfit request would be unfit only in its token.
    schema.config.generation.update(with_security_parameters=False)
    operations = [found.ok() for found in schema.get_all_operations()]
    failures, succeeding = {}, set()

    with requests.Session() as session:
        session.trust_env = False
        headers = {"Authorization": f"Bearer {token}"}
        for operation in sorted(operations, key=least_destructive_first):
            for case in cases_for(operation):
                aim(case, ids)
                reply = case.call(portal.url, session, headers=headers, allow_redirects=False)
                print(operation.label, reply.status_code)
                if reply.status_code < 300:
                    succeeding.add(operation.label)
                try:
                    case.validate_response(reply, checks=CHECKS)
                except BaseExceptionGroup as found:
                    failures[operation.label] = [str(one) for one in found.exceptions]

    assert not failures, "\n".join(f"{label}: {found}" for label, found in failures.items())
    assert len(succeeding) > len(operations) / 2
