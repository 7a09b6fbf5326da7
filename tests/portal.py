"""A pytest plugin: the real `memoryportal serve`, on a free port, over a throwaway data folder."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest

COMMAND = (sys.executable, "-m", "memoryportal")
PATIENCE = 120
RUN_COMMANDS = (
    "from django.core.management import call_command\nfor words in {}: call_command(*words)"
)


def wait_for(condition, what, seconds=PATIENCE):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.05)
    return value


class Portal:
    """Always on SQLite, and by keyword only, unless `env` says otherwise."""

    def __init__(self, home, *, arguments=(), env=None, command=COMMAND):
        self.home, self.arguments, self.command = Path(home), arguments, command
        ours = ("MEMORYPORTAL_", "DATABASE_URL", "DJANGO_SETTINGS_MODULE")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.env |= {"MEMORYPORTAL_HOME": str(home), "MEMORYPORTAL_EMBEDDING_MODEL": "off"}
        self.env |= env or {}
        self.port, self.process = 0, None
        self._log = self.home.with_name(f"{self.home.name}.log")
        self._clients = ExitStack()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def output(self):
        """All that the server has printed and logged since it last started."""
        return self._log.read_text()

    def start(self):
        """Returns once it answers. A second start takes the same port."""
        return self.launch().wait_until_up()

    def launch(self, *arguments):
        """Without waiting. `arguments` take the place of `serve` and its own."""
        arguments = arguments or ("serve", "--port", str(self.port), *self.arguments)
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*self.command, *arguments],
                env=self.env,
                cwd=self.home.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # Not a new session, which Linux would schedule apart from a benchmark's peers.
                process_group=0,
            )
        return self

    def wait_until_up(self):
        self.port = int(wait_for(self._announced, "the portal to start")[1] or 0)
        return self

    def _announced(self):
        assert self.process.poll() is None, self.output
        return re.search(r"Listening on port (\d+)|Working on tasks", self.output)

    def get(self, path, **options):
        return httpx.get(self.url + path, trust_env=False, timeout=PATIENCE, **options)

    def kill(self):
        """SIGKILL for the parent alone, as a crash would be."""
        self.process.kill()
        self.process.wait()

    def kill_all(self):
        """SIGKILL for the parent and all of its workers."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def close(self):
        self._clients.close()
        if self.process:
            self.kill_all()

    def run(self, *arguments):
        """Any `memoryportal` command with this portal's settings, as a finished process."""
        return subprocess.run(
            [*self.command, *arguments],
            env=self.env,
            cwd=self.home.parent,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    def manage(self, *arguments):
        """The output of a management command that must succeed."""
        done = self.run("manage", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def token(self, user, surface="cli"):
        return self.manage("addtoken", user, "--surface", surface)

    def add_user(self, name, *options, surface="cli"):
        """The token of a new account. One process runs both commands, since a start is slow."""
        commands = [("adduser", name, *options), ("addtoken", name, "--surface", surface)]
        return self.manage("shell", "-v0", "-c", RUN_COMMANDS.format(commands)).split()[-1]

    def api(self, token):
        client = httpx.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {token}"},
            timeout=PATIENCE,
            trust_env=False,
        )
        return self._clients.enter_context(client)


@pytest.fixture
def make_portal(migrated_home, tmp_path_factory):
    """Makes portals that are not started yet. It takes the options of `Portal`."""
    with ExitStack() as stack:

        def make(*, migrated=True, **options):
            portal = Portal(tmp_path_factory.mktemp("portal") / "home", **options)
            if migrated:
                shutil.copytree(migrated_home, portal.home)
            stack.callback(portal.close)
            return portal

        yield make


@pytest.fixture
def portal(make_portal):
    """A running portal with no account."""
    return make_portal().start()
