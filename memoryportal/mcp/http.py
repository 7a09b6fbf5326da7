"""MCP over streamable HTTP. It is stateless: each call is authenticated and checked afresh."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from anyio import to_thread
from django.conf import settings
from django.db import close_old_connections
from django.http.request import split_domain_port, validate_host
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from audit.requests import new_request_id
from facts import exposures
from facts.types import Json
from memoryportal.mcp import registry
from memoryportal.operations.request_log import record_tool_call
from memoryportal.protocol.mcp_server import Context, create_server
from memoryportal.protocol.tools import RECALL, Tool
from policies import authentication, oauth_grants
from policies.actions.tokens import KEY_PREFIX
from policies.actors import Actor
from policies.api.parsing import BODY_BYTES
from policies.errors import Forbidden, Refusal

ACTOR = "memoryportal.actor"


@dataclass
class ServerToolbox:
    actor: Actor
    local: bool = False

    def offered(self) -> Sequence[Tool]:
        with _as_a_request("tools/list"):
            return registry.offered_to(self.actor)

    def named(self, name: str) -> Tool | None:
        return registry.REGISTERED[name].tool if name in registry.REGISTERED else None

    def call(self, tool: Tool, arguments: Json) -> Json:
        with _as_a_request(tool.name):
            reply = registry.REGISTERED[tool.name].run(self.actor, arguments)
            if tool is not RECALL:  # which records its exposures with its uses
                exposures.record_reply(self.actor, reply)
            return reply


def create_app() -> ASGIApp:
    """The ASGI app for /mcp. It must also receive the lifespan events."""
    # The library's host check cannot match subdomains, so `_authenticate` uses Django's.
    security = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    app = create_server(_toolbox).streamable_http_app(
        json_response=True,
        stateless_http=True,
        transport_security=security,
        max_request_body_size=BODY_BYTES,
    )

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            try:
                scope[ACTOR] = await to_thread.run_sync(_authenticate, headers)
            except Refusal as refusal:
                response = JSONResponse(refusal.as_json(), refusal.status, refusal.headers())
                # Whoever set a token by hand should mend it, and not be sent to a browser.
                if refusal.status == 401 and KEY_PREFIX not in headers.get("authorization", ""):
                    response.headers["WWW-Authenticate"] = oauth_grants.challenge()
                return await response(scope, receive, send)
        return await app(scope, receive, send)

    return guarded


def _authenticate(headers: Headers) -> Actor:
    origins = [origin.partition("://")[2] for origin in headers.getlist("origin")]
    for host in (headers.get("host", ""), *origins):
        if not validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS):
            raise Forbidden(
                "The request's Host or Origin is not this portal's. The operator can set "
                "MEMORYPORTAL_PUBLIC_URL or MEMORYPORTAL_ALLOWED_HOSTS.",
                code="host_not_allowed",
            )
    with _as_a_request("authenticate", only_failure=True):
        actor = authentication.authenticate(headers, oauth=True)
    product = headers.get("user-agent", "").partition("/")[0]
    return replace(actor, agent=actor.agent or authentication.clean_label(product, 40))


def _toolbox(context: Context) -> ServerToolbox:
    assert context.request is not None
    return ServerToolbox(context.request.scope[ACTOR])


@contextmanager
def _as_a_request(name: str, *, only_failure: bool = False) -> Iterator[None]:
    """Treat a tool call as a request: close old connections, set a request id, and log it."""
    close_old_connections()
    try:
        with new_request_id(), record_tool_call(name, only_failure=only_failure):
            yield
    finally:
        close_old_connections()
