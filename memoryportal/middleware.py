"""Middleware for logging, security headers, first checks, and what holds for every answer."""

import time

from django.conf import settings
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.utils.encoding import escape_uri_path

from audit.requests import Handler
from facts import exposures
from memoryportal.operations.client_wheel import wheel_path
from memoryportal.operations.request_log import record_request
from memoryportal.protocol import version
from policies.actors import Actor
from policies.deciding import run_read
from policies.links import absolute

PROBE_PATHS = ("/healthz", "/readyz", "/metrics")
# A recall records its exposures with its uses. Of the candidates, most never reach a model, so the
# client reports those that it shows.
OWN_EXPOSURES = ("api:recall", "api:recall-candidates")
CONTENT_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "frame-ancestors 'none'"
)


def log_requests(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponseBase:
        started = time.perf_counter()
        response = get_response(request)
        route = f"/{request.resolver_match.route}" if request.resolver_match else "unmatched"
        path = escape_uri_path(request.path)
        record_request(request.method or "", path, route, response.status_code, started)
        return response

    return handle


def protect_responses(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", _content_policy(request))
        response.headers.setdefault("Cache-Control", "no-store")
        if not response.streaming:
            response.headers.setdefault("Content-Length", str(len(response.content)))  # type: ignore[attr-defined]
        return response

    return handle


def check_address(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponseBase:
        # get_host() refuses unknown hosts. Probes are exempt, since they come by IP address.
        if request.path not in PROBE_PATHS:
            request.get_host()
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            raise BadRequest("The address holds a NUL character. Remove the %00.")
        return get_response(request)

    return handle


def check_client(get_response: Handler) -> Handler:
    """Refuse the `memoryportal` client if it speaks another protocol, and tell it ours."""

    def handle(request: HttpRequest) -> HttpResponseBase:
        if request.headers.get("User-Agent") != version.USER_AGENT:
            return get_response(request)
        spoken = request.headers.get(version.HEADER)
        if spoken == version.PROTOCOL:
            response = get_response(request)
        else:
            refusal = version.wrong_client(absolute(wheel_path()))
            if spoken is None:
                # The hooks of a client without a number may hide any other code from their user.
                # This one sends the user to `login`, which prints the detail.
                refusal.code = "invalid_token"
            response = JsonResponse(refusal.as_json(), status=refusal.status)
        response[version.HEADER] = version.PROTOCOL
        return response

    return handle


def decide_again(get_response: Handler) -> Handler:
    """Run every GET as a read, which starts over, sign-in and all, after it has had to wait."""

    def handle(request: HttpRequest) -> HttpResponseBase:
        if request.method not in ("GET", "HEAD"):
            return get_response(request)
        # Django's authentication middleware would otherwise keep the user that it has loaded.
        return run_read(
            lambda: get_response(request), lambda: vars(request).pop("_cached_user", None)
        )

    return handle


def record_exposures(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        actor, route = getattr(request, "auth", None), request.resolver_match
        if isinstance(actor, Actor) and route and route.view_name not in OWN_EXPOSURES:
            exposures.record_reply(actor, getattr(response, "data", None))
        return response

    return handle


def _content_policy(request: HttpRequest) -> str:
    # Browsers apply form-action to redirects too, and an OIDC provider may redirect anywhere.
    # The consent page redirects to the agent.
    is_sign_on = settings.OIDC_ISSUER and request.path.startswith("/accounts/")
    if is_sign_on or request.path == "/oauth/authorize":
        return CONTENT_POLICY
    return f"{CONTENT_POLICY}; form-action 'self'"
