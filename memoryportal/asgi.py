"""The whole portal as one ASGI app. Django runs as WSGI, which is several times quicker a call."""

from django.urls import get_resolver
from starlette.types import ASGIApp, Receive, Scope, Send

from memoryportal.management import use_portal_settings
from memoryportal.server.body_limits import limit_bodies
from memoryportal.server.waking import give_grace_first
from memoryportal.server.wsgi_adapter import create_django_app

MCP_PATHS = ("/mcp", "/mcp/")


def create_application() -> ASGIApp:
    use_portal_settings()
    site = create_django_app()
    # Loads every view now, so that the first caller does not wait for it.
    get_resolver().check()
    from memoryportal.mcp.http import create_app

    tools = create_app()

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await tools(scope, receive, send)
        elif scope["path"] in MCP_PATHS:
            await tools({**scope, "path": "/mcp"}, receive, send)
        else:
            await site(scope, receive, send)

    return limit_bodies(give_grace_first(route))


application = create_application()
