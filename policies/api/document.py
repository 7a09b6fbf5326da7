"""Serves the OpenAPI document. Anyone may ask for it, so a process builds it only once."""

from functools import cache

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer


@require_safe
def openapi_document(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_build(), content_type=OpenApiJsonRenderer.media_type)


@cache
def _build() -> bytes:
    schema = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    return OpenApiJsonRenderer().render(schema)
