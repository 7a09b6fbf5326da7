"""`memoryportal serve`. Settings depend on the address, so Django is imported after that."""

import argparse
import os
import shutil
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from memoryportal import home
from memoryportal.management import use_portal_settings
from memoryportal.operations.serving_lock import lock_data_folder
from memoryportal.server.address import CannotServe, bind, public_url
from memoryportal.server.supervisor import Supervisor
from policies.errors import Refusal

MAX_PROCESSES = 64
CLUSTER = ("The task cluster", "memoryportal.server.cluster")
# Unset for the demo, so that it never uses the data, secrets or connections of a real portal.
NOT_FOR_THE_DEMO = (
    "DATABASE_URL",
    "MEMORYPORTAL_SECRET_KEY",
    "MEMORYPORTAL_OIDC_ISSUER",
    "MEMORYPORTAL_REQUIRE_TOTP",
    "MEMORYPORTAL_SCIM_TOKEN",
    "MEMORYPORTAL_AUDIT_STREAM_URL",
)


def serve(arguments: list[str]) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if not 1 <= options.processes <= MAX_PROCESSES:
        parser.error(f"--processes takes a number from 1 to {MAX_PROCESSES}.")
    if options.only == "worker" and (options.processes > 1 or options.demo):
        parser.error(
            "--processes and --demo are for the web server. MEMORYPORTAL_TASK_WORKERS sets how "
            "many tasks a worker runs at once."
        )
    if options.here and (options.demo or options.only == "worker"):
        parser.error("--here serves your own checkout. Leave out --demo and --only worker.")
    # Either signal then ends the processes by raising KeyboardInterrupt.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _serve(options)
    except (CannotServe, Refusal) as error:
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
    parser.add_argument("--here", action="store_true", help="set all up for you and this checkout")
    parser.add_argument("--only", choices=["web", "worker"], help="run one half of the portal")
    parser.add_argument(
        "--processes", type=int, default=1, metavar="N", help="web processes (%(default)s)"
    )
    return parser


def _serve(options: argparse.Namespace) -> None:
    os.umask(0o077)
    if options.demo:
        _switch_to_demo()
    use_portal_settings()
    if options.only == "worker":
        _serve_worker()
    elif options.here and _is_served():
        _join_running_portal()
    else:
        _serve_web(options)


def _serve_worker() -> None:
    with _data_folder() as folder, Supervisor() as children:
        from memoryportal.server import startup

        startup.prepare()
        from memoryportal.operations.node_maintenance import start_maintenance

        children.keep(*CLUSTER)
        start_maintenance(serves_web=False)
        print(f"Working on tasks, with its data in {folder}", flush=True)
        children.stopping.wait()


def _serve_web(options: argparse.Namespace) -> None:
    with bind(options.host, options.port) as listener:
        port = listener.getsockname()[1]
        with _data_folder(public_url(options.host, port)) as folder:
            if options.processes > 1 and os.environ.get("MEMORYPORTAL_METRICS_TOKEN"):
                _share_metrics(folder / f"metrics-{port}")
            from memoryportal.server import startup

            startup.prepare()
            personal = ["", *_set_up_here()] if options.here else []
            greeting = startup.greeting(port, demo=options.demo) + personal
            _run_web(listener, greeting, options.processes, with_worker=not options.only)


def _run_web(
    listener: socket.socket, greeting: list[str], processes: int, *, with_worker: bool
) -> None:
    """Serve HTTP in this process, and supervise the worker and any further web processes."""
    from memoryportal.operations.node_maintenance import start_maintenance
    from memoryportal.server.web import WebServer

    def on_start() -> None:
        print("\n".join(greeting), flush=True)
        start_maintenance(serves_web=True)

    with Supervisor() as children:
        if with_worker:
            children.keep(*CLUSTER)
        for _ in range(processes - 1):
            children.keep("A web process", "memoryportal.server.web", [listener.fileno()])
        server = WebServer(on_start, children.stopping.set)
        server.run([listener])
    if not server.started:
        sys.exit(1)


def _is_served() -> bool:
    """Whether another process is serving the data folder."""
    with suppress(OSError), lock_data_folder(home.data_folder(), alone=True) as is_free:
        return not is_free
    return False


def _join_running_portal() -> None:
    with _data_folder() as folder:
        from memoryportal.server import startup

        startup.prepare()
        print(f"Memory Portal is already running at {home.last_url(folder)}\n")
        print("\n".join(_set_up_here()))


def _set_up_here() -> list[str]:
    from memoryportal.personal import set_up

    return set_up(Path.cwd())


def _switch_to_demo() -> None:
    os.environ["MEMORYPORTAL_HOME"] = str(home.demo_folder())
    for name in NOT_FOR_THE_DEMO:
        os.environ.pop(name, None)


def _share_metrics(folder: Path) -> None:
    """Sum metrics over all web processes. Must run before prometheus-client is imported."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)


@contextmanager
def _data_folder(url: str = "") -> Iterator[Path]:
    with ExitStack() as stack:
        try:
            folder = home.data_folder()
            if not stack.enter_context(lock_data_folder(folder, alone=False)):
                raise CannotServe("A backup is being restored here. Start again when it is done.")
            if url:
                home.remember_url(folder, url)
        except OSError as error:
            raise CannotServe(
                f"Cannot write to the data folder ({error}). Set MEMORYPORTAL_HOME to a folder "
                "that this account may write to."
            ) from error
        yield folder
