"""Log in by approving a code in the browser, or with a token from the portal's settings."""

import os
import socket
import sys
import time
import webbrowser
from argparse import ArgumentParser, Namespace
from getpass import getpass

from facts.types import Json
from memoryportal.client.commands import CommandResult
from memoryportal.client.credentials import Login, login_file, save_login
from memoryportal.client.http import Connection
from memoryportal.client.terminal import warn
from policies.errors import Invalid, Refusal


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="the portal's address")
    parser.add_argument(
        "--token", nargs="?", const="-", help="use a token; with no value, paste it or pipe it in"
    )
    parser.add_argument("--name", help="what the portal calls the new token (this machine's name)")
    parser.add_argument("--no-browser", action="store_true", help="only print the link")


def run(options: Namespace) -> CommandResult:
    portal = Login(options.url)
    if portal.url.startswith("http:") and not portal.is_loopback:
        warn("Over http, your token and memories cross the network unencrypted.")
    token = _approved(portal, options) if options.token is None else _pasted(options.token)
    login = Login(portal.url, token)
    user = Connection(login).get("/user")
    save_login(login)
    if user["token"]["surface"] == "admin":
        warn("This is an admin token: an agent could govern with it. Give agents a cli token.")
    if os.environ.get("MEMORYPORTAL_URL") or os.environ.get("MEMORYPORTAL_TOKEN"):
        warn("MEMORYPORTAL_URL or MEMORYPORTAL_TOKEN is set, and overrides this login.")
    lines = [
        f"Logged in to {login.url} as {user['username']}. The token is in {login_file()}.",
        "Next: memoryportal connect copilot (or claude, codex)",
    ]
    return CommandResult(user | {"url": login.url}, lines)


def _pasted(token: str) -> str:
    if token == "-":
        token = getpass("Token: ") if sys.stdin.isatty() else sys.stdin.readline()
    if not token.strip():
        raise Invalid("No token was given. Paste one, or leave out --token to use the browser.")
    return token


def _approved(portal: Login, options: Namespace) -> str:
    connection = Connection(portal)
    codes = connection.post("/device/codes", {"name": options.name or socket.gethostname()[:100]})
    link = codes["verification_url_complete"]
    warn(f"Open {link}\nand approve the code {codes['user_code']}. Waiting…")
    if not options.no_browser and _has_desktop() and link.startswith(f"{portal.url}/"):
        webbrowser.open(link)
    return _await_token(connection, codes)


def _has_desktop() -> bool:
    """Whether a graphical browser can open. Otherwise Python would start one in this terminal."""
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return sys.stderr.isatty() and bool(has_display or sys.platform != "linux")


def _await_token(connection: Connection, codes: Json) -> str:
    interval, deadline = codes["interval"], time.monotonic() + codes["expires_in"]
    while time.monotonic() < deadline:
        time.sleep(interval)
        try:
            asked = {"device_code": codes["device_code"]}
            return str(connection.post("/device/token", asked)["token"])
        except Refusal as refusal:
            if refusal.status in (429, 503) or refusal.code == "slow_down":
                interval += 5
            elif refusal.code != "authorization_pending":
                raise
    raise Invalid("The code expired before it was approved. Log in again.", code="expired_token")
