from collections.abc import Mapping
from typing import Any

from rest_framework.exceptions import APIException
from rest_framework.response import Response

from policies.errors import Refusal, Unauthenticated


def error_response(error: Exception, context: Mapping[str, Any]) -> Response | None:
    """Every error is {"code", "detail"}."""
    if isinstance(error, Refusal):
        headers = {"WWW-Authenticate": "Bearer"} if isinstance(error, Unauthenticated) else None
        return Response(error.as_json(), error.status, headers=headers)
    if isinstance(error, APIException):
        body = {"code": error.default_code, "detail": str(error.detail)}
        return Response(body, error.status_code)
    return None
