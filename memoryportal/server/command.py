"""`memoryportal serve`. Settings depend on the address, so Django is imported after that."""

import argparse
import os
import signal
import sys

from memoryportal import home
from memoryportal.management import use_portal_settings
from memoryportal.server.address import CannotServe, bind, public_url

# The demo's accounts and data must never meet those of a real portal.
NOT_FOR_THE_DEMO = (
    "DATABASE_URL",
    "MEMORYPORTAL_SECRET_KEY",
    "MEMORYPORTAL_OIDC_ISSUER",
    "MEMORYPORTAL_REQUIRE_TOTP",
)


def serve(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _serve(options.host, options.port, demo=options.demo)
    except CannotServe as error:
        print(f"memoryportal serve: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        pass
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "memoryportal serve", description="Run the pages, REST, MCP and the background worker."
    )
    parser.add_argument("--host", default="127.0.0.1", help="address to listen on (%(default)s)")
    parser.add_argument("--port", type=int, default=8000, help="0 picks a free one (%(default)s)")
    parser.add_argument("--demo", action="store_true", help="serve sample data, kept apart")
    return parser


def _serve(host: str, port: int, *, demo: bool) -> None:
    os.umask(0o077)
    if demo:
        _switch_to_demo()
    with bind(host, port) as listener:
        port = listener.getsockname()[1]
        _record(public_url(host, port))
        use_portal_settings()
        from memoryportal.server import running, startup

        startup.prepare()
        running.run(listener, startup.greeting(port, demo=demo))


def _switch_to_demo() -> None:
    os.environ["MEMORYPORTAL_HOME"] = str(home.demo_folder())
    for name in NOT_FOR_THE_DEMO:
        os.environ.pop(name, None)


def _record(url: str) -> None:
    try:
        home.remember_url(home.data_folder(), url)
    except OSError as error:
        raise CannotServe(
            f"Cannot write to the data folder ({error}). Set MEMORYPORTAL_HOME to a folder that "
            "this account may write to."
        ) from error
