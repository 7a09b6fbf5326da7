"""The git commands of one fetch. The caller must have the mirror's lock."""

import math
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from facts.git import Git, GitError, GitTimeout
from facts.mirrors.failures import FetchError, explain
from facts.mirrors.transport import Credentials, connection_env, without_secrets
from policies.remotes import Remote

# Pull requests: GitHub, Gitea and Azure DevOps; GitLab; Bitbucket Server.
_NAMESPACES = ("heads", "tags", "pull", "merge-requests", "pull-requests")
_REFSPECS = [f"+refs/{name}/*:refs/{name}/*" for name in _NAMESPACES]
_FETCH_OPTIONS = [
    "--quiet",
    "--prune",
    "--no-tags",
    "--update-shallow",
    "--no-auto-gc",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
]
# Evidence names the commit it was captured at, which a force push may have made unreachable.
_GC_CONFIG = ["-c", "gc.pruneExpire=never", "-c", "gc.cruftPacks=true", "-c", "gc.autoDetach=false"]
# Git passes no configuration on to a local upload-pack, which refuses other accounts' folders.
_ANY_OWNER = "--upload-pack=git -c 'safe.directory=*' upload-pack"
_STALE = ("*.lock", "packed-refs.new", "refs/**/*.lock", "objects/*/*.lock", "objects/pack/tmp_*")
# What fsck says of odd objects that the host has too, such as a commit with a bad time zone.
_HARMLESS = re.compile(r"(error|warning) in \w+ \w+: \w+:|notice:")
# Seconds for the host to list its refs. The rest of a fetch's time is for large transfers.
ANSWER_SECONDS = 30


@dataclass(frozen=True)
class Head:
    """The default branch and its commit; both are empty for a repository with no branch."""

    branch: str
    commit: str


class Fetch:
    def __init__(
        self,
        mirror: Path,
        remote: Remote,
        credentials: Credentials,
        ca_bundle: Path | None,
        process_group: int,
        deadline: float,
    ) -> None:
        self._mirror, self._remote, self._credentials = mirror, remote, credentials
        self._deadline = deadline
        self.has_answered = False
        self._source = [*([_ANY_OWNER] if remote.transport == "local" else []), "--", remote.url]
        try:
            env = connection_env(remote, credentials, mirror, ca_bundle)
        except ValueError as error:
            raise FetchError(str(error)) from None
        self._runner = Git(mirror, env, process_group)

    def run(self) -> Head:
        self._remove_stale_files()
        listing = self._list_remote()
        self.has_answered = True
        if not (self._mirror / "HEAD").exists():
            self._git("init", "--bare", "--template=", f"--object-format={_hash_name(listing)}")
        self._git("fetch", *_FETCH_OPTIONS, *self._source, *_REFSPECS)
        head = _default_head(listing, self._branches())
        self._set_head(head)
        return head

    def compact(self) -> None:
        """Run `git gc` in the time that is left. A failure here does not fail the fetch."""
        with suppress(FetchError, GitTimeout):
            self._git(*_GC_CONFIG, "gc", "--auto", "--quiet")

    def is_sound(self) -> bool:
        """Whether every object of the copy is there and intact. This reads them all."""
        try:
            self._runner.run("fsck", "--no-dangling", "--no-progress", seconds=self._seconds_left())
        except GitError as error:
            if error.status is None:
                raise
            findings = (error.stdout + error.stderr).splitlines()
            return bool(findings) and all(map(_HARMLESS.match, findings))
        return True

    def can_read(self, commit: str) -> bool:
        """Whether all files of the commit are there. This reads only their sizes."""
        with suppress(FetchError):
            return " BAD\t" not in self._git("ls-tree", "-rl", commit)
        return False

    def _list_remote(self) -> str:
        try:
            return self._git("ls-remote", "--symref", *self._source, limit=ANSWER_SECONDS)
        except GitTimeout:
            if time.monotonic() >= self._deadline:
                raise
            raise FetchError(
                f"The fetch timed out: the host did not answer within {ANSWER_SECONDS} seconds. "
                "Check the clone URL's host and port, and that the host is up."
            ) from None

    def _remove_stale_files(self) -> None:
        """Delete git's lock and temporary files. Under our lock, only a killed fetch leaves any."""
        for pattern in _STALE:
            for file in self._mirror.glob(pattern):
                file.unlink(missing_ok=True)

    def _branches(self) -> dict[str, str]:
        lines = self._git("for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads")
        return dict(re.findall(r"^(.+) (\w+)$", lines, re.MULTILINE))

    def _set_head(self, head: Head) -> None:
        # Detached, so that readers still have a HEAD while a renamed default branch is pruned.
        if head.commit:
            self._git("update-ref", "--no-deref", "HEAD", head.commit)
        else:
            self._git("symbolic-ref", "HEAD", "refs/heads/main")

    def _git(self, *args: str, limit: float = math.inf) -> str:
        try:
            return self._runner.run(*args, seconds=min(limit, self._seconds_left()))
        except GitError as error:
            if error.status is None:
                raise
            raise explain(without_secrets(error.stderr, self._remote, self._credentials)) from None

    def _seconds_left(self) -> float:
        return self._deadline - time.monotonic()


def _hash_name(listing: str) -> str:
    return "sha256" if re.search(r"^\w{64}\t", listing, re.MULTILINE) else "sha1"


def _default_head(listing: str, branches: dict[str, str]) -> Head:
    """The remote's default branch, with fallbacks: its HEAD may be detached or never pushed."""
    announced = re.findall(r"^ref: refs/heads/(.+)\tHEAD$", listing, re.MULTILINE)
    for name in (*announced, "main", "master", *branches):
        if name in branches:
            return Head(name, branches[name])
    return Head("", "")
