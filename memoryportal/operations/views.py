"""The status page, and the probes and metrics, which need no sign-in and accept any host."""

from typing import Any

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from memoryportal.operations import node_maintenance
from memoryportal.operations.metrics import exposition
from memoryportal.operations.secret_key import require_same_key
from memoryportal.operations.status import Status
from policies.errors import NotFound, Refusal, Unauthenticated, Unavailable
from policies.views.base import OperatorPage


class StatusPage(OperatorPage):
    template_name = "operations/status.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(status=Status(), **context)


@require_safe
def health(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return JsonResponse({"status": "ok"})


@require_safe
def readiness(request: HttpRequest) -> HttpResponse:
    try:
        require_same_key()
    except Unavailable as refusal:
        return _error_response(refusal)
    node_maintenance.load_scanner_and_model()
    return JsonResponse({"status": "ready"})


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return _error_response(NotFound("Metrics are off. Set MEMORYPORTAL_METRICS_TOKEN."))
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not constant_time_compare(token, settings.METRICS_TOKEN):
        detail = "Send MEMORYPORTAL_METRICS_TOKEN as `Authorization: Bearer TOKEN`."
        return _error_response(Unauthenticated(detail))
    return HttpResponse(exposition(), content_type="text/plain; version=0.0.4; charset=utf-8")


def _error_response(refusal: Refusal) -> HttpResponse:
    return JsonResponse(refusal.as_json(), status=refusal.status, headers=refusal.headers())
