"""The whole portal as one ASGI app. Django runs as WSGI, which is several times quicker a call."""

from typing import Any, cast

from a2wsgi import WSGIMiddleware
from django.core.wsgi import get_wsgi_application
from starlette.types import ASGIApp

from memoryportal.management import use_portal_settings
from memoryportal.server.bodies import limit_bodies

REQUEST_THREADS = 16


def create_application() -> ASGIApp:
    use_portal_settings()
    site = cast(ASGIApp, WSGIMiddleware(cast(Any, get_wsgi_application()), REQUEST_THREADS))
    return limit_bodies(site)


application = create_application()
