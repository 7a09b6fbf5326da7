"""The web server, in this process, with the task cluster as its child."""

import os
import socket
import sys
import threading

import uvicorn
from django.conf import settings

from memoryportal.server.supervisor import supervised_cluster

SECONDS_TO_FINISH = 3


class WebServer(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, greeting: list[str]) -> None:
        super().__init__(config)
        self.greeting = greeting

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            print("\n".join(self.greeting), flush=True)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Python waits for request threads at exit, and one may be deep in a slow fetch.
        deadline = threading.Timer(SECONDS_TO_FINISH + 1, os._exit, [0])
        deadline.daemon = True
        deadline.start()
        await super().shutdown(sockets)


def run(listener: socket.socket, greeting: list[str]) -> None:
    """Serve until a signal ends it, which surfaces as KeyboardInterrupt."""
    config = uvicorn.Config(
        "memoryportal.asgi:application",
        lifespan="on",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=bool(settings.TRUSTED_PROXIES),
        forwarded_allow_ips=settings.TRUSTED_PROXIES,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=SECONDS_TO_FINISH,
    )
    server = WebServer(config, greeting)
    with supervised_cluster():
        server.run([listener])
    if not server.started:
        sys.exit(1)
