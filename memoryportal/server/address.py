"""Where the portal listens, and the address by which people know it. No Django."""

import errno
import os
import re
import socket
import sys

EVERY_ADDRESS = ("0.0.0.0", "::", "")
ORIGIN = re.compile(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?")


class CannotServe(Exception):
    """A reason not to start, with its fix."""


def bind(host: str, port: int) -> socket.socket:
    """Claim the port before any slow work, so that a clash is reported at once."""
    if not 0 <= port <= 65535:
        raise CannotServe(f"--port {port} is not a port. Choose one from 1 to 65535.")
    try:
        return _bound(host or "0.0.0.0", port)
    except (OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise CannotServe(
                f"Port {port} is in use on {host}. Stop what runs there, or choose another with "
                "--port."
            ) from error
        detail = f"Cannot listen on {host}, port {port} ({error}). Check --host and --port."
        raise CannotServe(detail) from error


def public_url(host: str, port: int) -> str:
    if chosen := os.environ.get("MEMORYPORTAL_PUBLIC_URL", "").rstrip("/"):
        if not ORIGIN.fullmatch(chosen):
            raise CannotServe(
                "MEMORYPORTAL_PUBLIC_URL must be a scheme and a host with no path, such as "
                "https://memory.example.com."
            )
        return chosen
    if host in EVERY_ADDRESS:
        print(
            "Listening on every address, but answering only to localhost. Set "
            "MEMORYPORTAL_PUBLIC_URL to the address that people will use.",
            file=sys.stderr,
        )
        host = "::1" if host == "::" else "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _bound(host: str, port: int) -> socket.socket:
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    family, kind, protocol, _, address = min(found, key=lambda entry: entry[0])  # IPv4 first
    # asyncio turns off Nagle's delay, 40 ms a reply, only on sockets that name their protocol.
    listener = socket.socket(family, kind, protocol)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen()
    except OSError:
        listener.close()
        raise
    return listener
