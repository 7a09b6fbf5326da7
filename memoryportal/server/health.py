from django.db import DatabaseError, connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe


@require_safe
def health(request: HttpRequest) -> JsonResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        detail = "The database does not answer."
        return JsonResponse({"code": "unavailable", "detail": detail}, status=503)
    return JsonResponse({"status": "ok"})
