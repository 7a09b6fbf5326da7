"""Servers on loopback that behave as a portal should not."""

import json
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        with suppress(ConnectionError):
            self.server.answer(self)

    do_GET = do_DELETE = do_POST

    def reply(self, status, body, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def stand_in(answer, tls=None):
    """`answer` gets each request, which has `path`, `headers`, `body` and `reply`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.requests, server.closing = answer, [], Event()
        server.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def pointing_at(url, token="some-token"):
    return {"MEMORYPORTAL_URL": url, "MEMORYPORTAL_TOKEN": token}


def relay_to(team):
    """Passes requests on to the real portal, so that a test can see what left the machine."""
    api = team.agent

    def answer(request):
        path, media = request.path.removeprefix("/api/v1"), {"Content-Type": "application/json"}
        response = api.request(request.command, path, content=request.body, headers=media)
        request.reply(response.status_code, response.content)

    return stand_in(answer)
