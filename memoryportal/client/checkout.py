"""The git checkout that a folder is in, and the remotes that identify its repository."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from facts.git import Git, GitError
from facts.programs import program_path
from memoryportal.client.files import nearest_root
from policies.errors import Invalid
from policies.remotes import InvalidRemote, canonical_remote, parse_remote

MAX_REMOTES = 20
# A folder with more entries than this is not one that a developer keeps checkouts in.
MAX_CHILDREN = 500
# All that is needed of git's settings, so that one process reads it.
_SETTINGS = r"^(remote\..*\.(push)?url|url\..*\.insteadof|core\.sshcommand|memoryportal\..*)$"
_NO_CHECKOUT = ("not a git repository", "must be run in a work tree", "invalid gitfile format")
# A fork that is registered itself has its own facts. Otherwise it has those of its upstream.
_FIRST = {"origin": 0, "upstream": 1}


class Checkout:
    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def around(cls, folder: Path) -> "Checkout | None":
        """The checkout that contains this folder, if there is one that git will read."""
        with suppress(Invalid):
            return cls.require(folder)
        return None

    @classmethod
    def require(cls, folder: Path) -> "Checkout":
        """The checkout that contains this folder. Raises Invalid, saying why there is none.

        Raises GitError if git fails for another reason, such as a broken configuration file.
        """
        none = Invalid("This folder is in no git checkout.", code="no_checkout")
        if not os.path.isdir(folder):  # noqa: PTH112
            raise none
        try:
            root = cls(folder).git("rev-parse", "--show-toplevel").removesuffix("\n")
        except GitError as error:
            if isinstance(error.__cause__, FileNotFoundError):
                raise Invalid("git is not installed, or not on PATH.", code="no_git") from None
            if "safe.directory" in error.stderr:
                owned = shlex.quote((nearest_root(folder) or folder).as_posix())
                raise Invalid(
                    "git refuses to read this checkout, since another user owns it. If you trust "
                    f"it, run `git config --global --add safe.directory {owned}`.",
                    code="unsafe_checkout",
                ) from None
            if any(words in error.stderr for words in _NO_CHECKOUT):
                raise none from None
            raise
        return cls(Path(root).resolve())

    def leads_to(self, other: "Checkout") -> bool:
        """Whether `other` is a worktree of this repository, or a separate clone inside this one."""
        if other._common_folder == self._common_folder:
            return True
        if not other.root.is_relative_to(self.root):
            return False
        inner = f":(literal){other.root.relative_to(self.root).as_posix()}"
        return bool(other.remotes) and not self.git("ls-files", "--", inner)

    @cached_property
    def _common_folder(self) -> Path:
        """The git folder that all worktrees of a repository share."""
        return (self.root / self.git("rev-parse", "--git-common-dir").removesuffix("\n")).resolve()

    def git(self, *arguments: str, empty_on: int | None = None) -> str:
        """Run git here and return its output. Raises GitError, as `Git.run_bytes` describes."""
        return os.fsdecode(Git(self.root).run_bytes(*arguments, empty_on=empty_on))

    def is_switched_off(self, key: str) -> bool:
        """Whether a `memoryportal.*` setting has one of the values that git takes for false."""
        value = dict(self._settings).get(key.lower(), "true")
        return value.lower() in ("false", "no", "off", "0", "")

    @property
    def named_repo(self) -> str:
        """The repository named by `git config memoryportal.repo`, which overrides the remotes."""
        return dict(self._settings).get("memoryportal.repo", "")

    @cached_property
    def remotes(self) -> list[str]:
        """The remotes as `github.com/acme/shop`, likeliest first and without credentials."""
        urls = [(key, url) for key, url in self._settings if key.startswith("remote.")]
        urls.sort(key=lambda one: (_FIRST.get(one[0].split(".")[1], 2), one[0].endswith("pushurl")))
        spellings = dict.fromkeys(one for _, url in urls for one in (self._rewritten(url), url))
        identities = (identity for url in spellings for identity in self._identities(url))
        return list(dict.fromkeys(identities))[:MAX_REMOTES]

    @cached_property
    def _settings(self) -> list[tuple[str, str]]:
        listed = self.git("config", "--null", "--get-regexp", _SETTINGS, empty_on=1)
        records = (record.partition("\n") for record in listed.split("\0")[:-1])
        # To git, a key without an equals sign is true.
        return [(key, value if has_value else "true") for key, has_value, value in records]

    def _rewritten(self, url: str) -> str:
        """The URL after git's `url.<base>.insteadOf` rules. The longest prefix wins."""
        rules = [
            (len(prefix), key.removeprefix("url.").removesuffix(".insteadof"))
            for key, prefix in self._settings
            if key.startswith("url.") and url.startswith(prefix)
        ]
        length, base = max(rules, default=(0, ""))
        return base + url[length:]

    def _identities(self, url: str) -> Iterator[str]:
        with suppress(InvalidRemote):
            remote = parse_remote(str(self.root / url) if url.startswith(".") else url)
            if remote.transport == "ssh" and (host := self._ssh_host(remote.host, url)):
                yield canonical_remote(f"ssh://{host}/{remote.path.lstrip('/')}")
            yield canonical_remote(remote.url)

    def _ssh_host(self, host: str, url: str) -> str:
        """The host behind an alias. `ssh -G` prints the configuration, and connects to nothing."""
        # ssh tells aliases apart by letter case, which parsing has dropped.
        alias = re.search(rf"(?:^|[@/])({re.escape(host)})", url, re.IGNORECASE)
        options = ("-G", *self._ssh_config, "--", alias[1] if alias else host)
        try:
            command = [program_path("ssh"), *options]
            done = subprocess.run(command, cwd=self.root, input=b"", capture_output=True)
        except (OSError, ValueError):
            return ""  # without ssh there are no aliases
        found = re.search(r"^hostname (\S+)$", os.fsdecode(done.stdout), re.MULTILINE)
        return found[1] if found and ":" not in found[1] else ""

    @property
    def _ssh_config(self) -> tuple[str, ...]:
        """The -F option of git's ssh command. The command itself is not run."""
        command = os.environ.get("GIT_SSH_COMMAND") or dict(self._settings).get("core.sshcommand")
        with suppress(ValueError, IndexError, RuntimeError):
            words = shlex.split(command or "")
            return "-F", str(Path(words[words.index("-F") + 1]).expanduser())
        return ()


def roots_below(folder: Path) -> list[Path]:
    """The checkouts directly inside a folder."""
    with suppress(OSError):
        children = sorted(islice(folder.iterdir(), MAX_CHILDREN))
        visible = (one for one in children if not one.name.startswith("."))
        return [one.resolve() for one in visible if os.path.lexists(one / ".git")]
    return []
