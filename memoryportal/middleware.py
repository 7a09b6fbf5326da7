"""What every request passes through. Calls under /api/ touch neither session nor user."""

import logging
import time

from django.conf import settings
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponseBase
from django.utils.encoding import escape_uri_path

from audit.requests import Handler, current_request_id

logger = logging.getLogger("memoryportal.requests")

HEALTH_PATH = "/healthz"
CONTENT_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "frame-ancestors 'none'"
)


def log_requests(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponseBase:
        started = time.perf_counter()
        response = get_response(request)
        logger.log(
            logging.ERROR if response.status_code == 500 else logging.INFO,
            "%s %s %d %.0f ms %s",
            request.method,
            escape_uri_path(request.path),
            response.status_code,
            (time.perf_counter() - started) * 1000,
            current_request_id(),
        )
        return response

    return handle


def protect_responses(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", _content_policy(request))
        response.headers.setdefault("X-Frame-Options", "DENY")
        response.headers.setdefault("Cache-Control", "no-store")
        if not response.streaming:
            response.headers.setdefault("Content-Length", str(len(response.content)))  # type: ignore[attr-defined]
        return response

    return handle


def check_address(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponseBase:
        # Load balancers ask for the health of a machine by its number, not the portal's name.
        if request.path != HEALTH_PATH:
            request.get_host()
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            raise BadRequest("The address holds a NUL character. Remove the %00.")
        return get_response(request)

    return handle


def _content_policy(request: HttpRequest) -> str:
    # Browsers hold a form's redirects to form-action, and a provider may send them anywhere.
    if settings.OIDC_ISSUER and request.path.startswith("/accounts/"):
        return CONTENT_POLICY
    return f"{CONTENT_POLICY}; form-action 'self'"
