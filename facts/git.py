"""The one place that starts git. A failure raises GitError, and is never an empty answer.

Every hook loads this module, so it imports little.
"""

import io
import os
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from facts.programs import program_path

SECONDS = 60
# Options that keep a user's git settings from changing what `git log` prints.
PLAIN_LOG = ("--no-color", "--no-ext-diff", "--no-textconv")
# Git's defaults for the other settings that would change the output that we parse.
_SETTINGS = (
    "-c", "diff.autoRefreshIndex=false",  # or `git diff` would write the user's index
    "-c", "diff.relative=false",
    "-c", "i18n.logOutputEncoding=UTF-8",
    "-c", "log.diffMerges=separate",
    "-c", "log.follow=false",
    "-c", "log.showSignature=false",
)  # fmt: skip
# Git sets these for its hooks. They are meant for the folder in which the hook started, and
# would make git take any other folder for the root of that repository.
_LOCATION = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")
# These change what our arguments mean. Editors set the first for the hooks of their commits.
_OVERRIDES = (
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_DIFF_OPTS",
)
_MAX_CAUSE = 300


class GitError(OSError):
    """Git failed. `status` is its exit status, or None if it did not run to an end."""

    def __init__(
        self, message: str, status: int | None = None, stdout: str = "", stderr: str = ""
    ) -> None:
        super().__init__(message)
        self.status, self.stdout, self.stderr = status, stdout, stderr


class GitTimeout(GitError):
    """Git was stopped at its time limit."""


def user_env() -> dict[str, str]:
    """This process's environment, less what would lead git away from the folder it runs in."""
    dropped = {*_LOCATION, *_OVERRIDES}
    # Together, two full paths mean the same in every folder.
    if all(Path(os.environ.get(name, "")).is_absolute() for name in ("GIT_DIR", "GIT_WORK_TREE")):
        dropped -= {"GIT_DIR", "GIT_WORK_TREE"}
    kept = {name: value for name, value in os.environ.items() if name not in dropped}
    # Callers tell some failures apart by git's words, which must not be translated.
    return kept | {"LANGUAGE": "en"}


class Git:
    """Runs git in a folder. Without `env`, it has the user's settings and credentials."""

    def __init__(
        self, folder: Path, env: Mapping[str, str] | None = None, process_group: int | None = None
    ) -> None:
        self.folder, self.env = folder, user_env() if env is None else env
        self._process_group = process_group

    def run(
        self, *args: str, feed: bytes = b"", empty_on: int | None = None, seconds: float = SECONDS
    ) -> str:
        """Like `run_bytes`, as text. Bytes that are not UTF-8 are replaced."""
        output = self.run_bytes(*args, feed=feed, empty_on=empty_on, seconds=seconds)
        return output.decode(errors="replace")

    def run_bytes(
        self, *args: str, feed: bytes = b"", empty_on: int | None = None, seconds: float = SECONDS
    ) -> bytes:
        """Returns what git prints, given `feed` as its input.

        `empty_on` is the exit status by which this command says that it found nothing, such as 1
        for `git config` and a key that is not set. Any other failure raises GitError.
        """
        with self.start(args, subprocess.PIPE) as process:
            try:
                stdout, stderr = process.communicate(feed, seconds)
            except subprocess.TimeoutExpired:
                message = f"git {_verb(args)} did not answer within {seconds:.3g} seconds."
                raise GitTimeout(message) from None
            finally:
                process.kill()
        if process.returncode == empty_on:
            return b""
        if process.returncode:
            said = stdout.decode(errors="replace"), stderr.decode(errors="replace")
            raise _failure(args, process.returncode, *said)
        return stdout

    def read_blobs(self, names: Iterable[str]) -> dict[str, bytes]:
        """The content for each name, such as `HEAD:README.md`. Names of no file are left out."""
        # Git reads a name from each line. A path with a line break cannot be cited anyway.
        asked = [name for name in names if "\n" not in name]
        if not asked:
            return {}
        feed = os.fsencode("".join(f"{name}\n" for name in asked))
        answers, found = io.BytesIO(self.run_bytes("cat-file", "--batch", feed=feed)), {}
        for name in asked:
            if header := re.fullmatch(rb"[0-9a-f]+ (\w+) (\d+)\n", answers.readline()):
                content = answers.read(int(header[2]) + 1)[:-1]
                if header[1] == b"blob":
                    found[name] = content
        return found

    def start(self, args: Sequence[str], stderr: int, buffer: int = -1) -> subprocess.Popen[bytes]:
        try:
            return subprocess.Popen(
                [program_path("git", self.env), *_SETTINGS, *args],
                bufsize=buffer,
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                process_group=self._process_group,
            )
        except OSError as error:
            raise GitError(f"git could not be run: {error.strerror}.") from error
        except ValueError:
            raise GitError("git takes only UTF-8 text without NUL as an argument.") from None


class GitStream:
    """A running git, for output that is too long to keep or that answers line by line."""

    def __init__(self, git: Git, *args: str, buffer: int = -1) -> None:
        from tempfile import TemporaryFile  # on first use: most hooks never need it

        # A file, since git would wait for ever at a full pipe that nobody reads.
        self._args, self._stderr = args, TemporaryFile()  # noqa: SIM115
        self._process = git.start(args, self._stderr.fileno(), buffer)
        assert self._process.stdin and self._process.stdout
        self.stdin, self.stdout = self._process.stdin, self._process.stdout

    @property
    def stderr(self) -> str:
        """What git has complained of so far, on one line."""
        self._stderr.seek(0)
        return _cause(self._stderr.read().decode(errors="replace"))

    def check(self) -> None:
        """Wait for git to end, and raise GitError if it failed."""
        if status := self._process.wait():
            raise _failure(self._args, status, "", self.stderr)

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        with suppress(BrokenPipeError), self._stderr, self._process:
            self.kill()


def _failure(args: Sequence[str], status: int, stdout: str, stderr: str) -> GitError:
    cause = _cause(stderr) or f"exit status {status}"
    return GitError(f"git {_verb(args)} failed: {cause}.", status, stdout, stderr)


def _cause(stderr: str) -> str:
    """The end of git's complaints, since the cause comes after any warnings."""
    return " ".join(stderr.split())[-_MAX_CAUSE:].removesuffix(".")


def _verb(args: Sequence[str]) -> str:
    """The command's name, which may follow options and their `key=value` settings."""
    return next((one for one in args if not one.startswith("-") and "=" not in one), args[0])
