"""An HTTP client for the portal's REST API. It uses urllib, which is quick to import."""

import json
import os
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from http.client import HTTPException, HTTPResponse
from urllib import request
from urllib.parse import parse_qsl, urlencode, urlsplit

from facts.types import Json
from memoryportal.client.credentials import Login
from memoryportal.protocol import version
from memoryportal.protocol.agent_config import CA_VARIABLES
from policies import errors
from policies.errors import Refusal, Unavailable

_REFUSALS = {
    kind.status: kind
    for kind in (
        errors.Invalid,
        errors.Unauthenticated,
        errors.Forbidden,
        errors.NotFound,
        errors.Conflict,
        errors.TooLarge,
        errors.TooMany,
        errors.Unavailable,
    )
}


class Connection:
    """Calls the API, with paths relative to /api/v1. Every failure is raised as a Refusal."""

    def __init__(
        self, login: Login, *, agent: str = "", session: str = "", timeout: float = 60
    ) -> None:
        self.login, self.timeout = login, timeout
        self.agent, self.session = agent, session
        headers = {
            "Accept": "application/json",
            "User-Agent": version.USER_AGENT,
            version.HEADER: version.PROTOCOL,
            "Authorization": login.token and f"Bearer {login.token}",
            "X-Memory-Agent": _label(agent),
            "X-Memory-Session": _label(session),
        }
        self._headers = {name: value for name, value in headers.items() if value}

    def get(self, path: str, /, **query: object) -> Json:
        given = {name: value for name, value in query.items() if value not in (None, "")}
        return self.send("GET", f"{path}?{urlencode(given)}" if given else path)

    def post(self, path: str, body: Json) -> Json:
        return self.send("POST", path, body)

    def delete(self, path: str) -> Json:
        return self.send("DELETE", path)

    def listing(self, path: str, /, **query: object) -> Iterator[Json]:
        """The results of every page. Only the query of a `next` link is used, never its host."""
        while True:
            page = self.get(path, **query)
            yield from page["results"]
            if not page["next"]:
                return
            query = dict(parse_qsl(urlsplit(page["next"]).query))

    def send(self, method: str, path: str, body: Json | None = None) -> Json:
        data = None if body is None else json.dumps(body).encode()
        with self.open(method, path, data) as response:
            reply = {} if response.status == 204 else _decoded(response)
        if reply is None:
            raise self._not_a_portal(response)
        return reply

    @contextmanager
    def open(
        self, method: str, path: str, data: bytes | None = None, media: str = "application/json"
    ) -> Iterator[HTTPResponse]:
        """Send a request and yield the raw response, for bodies that are not JSON."""
        headers = self._headers if data is None else self._headers | {"Content-Type": media}
        asked = request.Request(f"{self.login.url}/api/v1{path}", data, headers, method=method)
        try:
            with self._opener.open(asked, timeout=self.timeout) as response:
                if response.status >= 300:
                    raise self._refusal(response)
                # A portal that is too old to check the number answers without one.
                is_json = "json" in response.getheader("Content-Type", "")
                if is_json and response.getheader(version.HEADER) != version.PROTOCOL:
                    raise version.wrong_client(self.client_url())
                yield response
        except (OSError, HTTPException) as error:
            raise self._unreachable(getattr(error, "reason", error)) from error

    def client_url(self) -> str:
        """The address of the portal's own client, or an empty string if it offers none."""
        asked = request.Request(f"{self.login.url}/client", method="HEAD")
        with suppress(OSError, HTTPException), self._opener.open(asked, timeout=10) as response:
            name = response.getheader("Location", "").rpartition("/")[2]
            if re.fullmatch(r"memoryportal-[\w.+-]+\.whl", name):
                return f"{self.login.url}/client/{name}"
        return ""

    @cached_property
    def _opener(self) -> request.OpenerDirector:
        """An opener that follows no redirect, since that could send the token to another host."""
        opener = request.OpenerDirector()
        opener.add_handler(request.HTTPHandler())
        if self.login.url.startswith("https:"):
            opener.add_handler(request.HTTPSHandler(context=_ssl_context()))
        if not self.login.is_loopback:
            opener.add_handler(request.ProxyHandler())
        return opener

    def _refusal(self, response: HTTPResponse) -> Refusal:
        if response.status < 400:
            return Unavailable(
                f"{self.login.url} redirects to {response.getheader('Location')}, which is not "
                "followed with a token. Log in with the portal's own address.",
                code="redirected",
            )
        body = _decoded(response) or {}
        if not {"code", "detail"} <= body.keys():
            return self._not_a_portal(response)
        kind = _REFUSALS.get(response.status, Refusal)
        refusal = kind(str(body.pop("detail")), code=str(body.pop("code")))
        refusal.status, refusal.extra = response.status, body
        return refusal

    def _not_a_portal(self, response: HTTPResponse) -> Refusal:
        return Unavailable(
            f"{self.login.url} answered with HTTP {response.status}, but not as a portal does. "
            "Check the address, and any proxy in between.",
            code="bad_reply",
        )

    def _unreachable(self, cause: object) -> Refusal:
        fix = "Check the address and that the portal is running."
        if isinstance(cause, ssl.SSLCertVerificationError):
            fix = "If your company signs its certificate, point SSL_CERT_FILE at the CA's file."
        elif isinstance(cause, ssl.SSLError):
            fix = "If the portal has no proxy before it, start the address with http://."
        return Unavailable(f"Cannot reach {self.login.url} ({cause}). {fix}", code="unreachable")


def _ssl_context() -> ssl.SSLContext:
    # An agent may pass an unset variable on as empty, and OpenSSL would then trust nobody.
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        if os.environ.get(name) == "":
            os.environ.pop(name, None)
    context = ssl.create_default_context()
    for file in filter(os.path.isfile, (os.environ.get(name, "") for name in CA_VARIABLES)):
        context.load_verify_locations(file)
    return context


def _decoded(response: HTTPResponse) -> Json | None:
    try:
        body = json.loads(response.read())
    except ValueError:
        return None
    return body if isinstance(body, dict) else None


def _label(text: str) -> str:
    return re.sub(r"[^!-~]+", "-", text)[:100]
