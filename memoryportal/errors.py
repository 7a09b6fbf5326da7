"""The error handlers. They return a page, or {"code", "detail"} under /api/."""

import sys

from django.core.exceptions import BadRequest, DisallowedHost
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from audit.requests import current_request_id
from memoryportal.middleware import PROBE_PATHS
from memoryportal.operations.outages import find_outage
from policies.errors import Refusal

WRONG_HOST = (
    "The portal does not know itself by this host name. Whoever runs it can set "
    "MEMORYPORTAL_PUBLIC_URL to this address, or add the name to MEMORYPORTAL_ALLOWED_HOSTS."
)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    # Django reports a session that it could not save in an outage as a bad request.
    if outage := find_outage(exception):
        return _reply(request, outage.status, outage.code, outage.detail, **outage.headers())
    if isinstance(exception, DisallowedHost):
        return _reply(request, 400, "unknown_host", WRONG_HOST)
    general = "The request is malformed, or has too many fields. Go back and try again."
    detail = str(exception) if isinstance(exception, BadRequest) else general
    return _reply(request, 400, "invalid", detail)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    general = "Your role does not allow this. Ask an owner for one that does."
    return _reply(request, 403, "forbidden", _refusal_detail(exception) or general)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    general = "Nothing is at this address. Check its spelling."
    if _is_api(request):
        general = "There is no such route. /api/schema lists them; none ends in a slash."
    return _reply(request, 404, "not_found", _refusal_detail(exception) or general)


def server_error(request: HttpRequest) -> HttpResponse:
    if outage := find_outage(sys.exception()):
        return _reply(request, outage.status, outage.code, outage.detail, **outage.headers())
    if isinstance(refusal := sys.exception(), Refusal):
        return _reply(request, 500, refusal.code, refusal.detail)
    detail = (
        "The portal failed. Try again; if it goes on, give whoever runs it this request id: "
        f"{current_request_id()}"
    )
    return _reply(request, 500, "server_error", detail)


def _refusal_detail(exception: Exception) -> str:
    return exception.__cause__.detail if isinstance(exception.__cause__, Refusal) else ""


def _is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def _reply(
    request: HttpRequest, status: int, code: str, detail: str, **headers: str
) -> HttpResponse:
    if _is_api(request) or request.path in PROBE_PATHS:
        return JsonResponse({"code": code, "detail": detail}, status=status, headers=headers)
    # Without the request, so that it needs neither a session nor a database that may have failed.
    page = render_to_string(f"{status}.html", {"detail": detail})
    return HttpResponse(page, status=status, headers=headers)
