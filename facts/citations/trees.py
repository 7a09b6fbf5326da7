"""The two kinds of tree that evidence is looked for in: a commit, and a working directory."""

import os
import re
import stat
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Protocol, Self

from facts.citations.git import LFS_POINTER, Blob, BlobReader, contents, grep, listings
from facts.citations.git import MAX_FILE_BYTES as MAX_FILE_BYTES
from facts.citations.objects import ObjectStore
from facts.citations.parsing import (
    Citation,
    ExcludedCitation,
    InvalidCitation,
    UnreadFile,
    tree_path,
)
from facts.git import Git, GitError

_FEW_FILES = 500
_LONGEST_LINK = 4096
_COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_REFUSALS = {
    "link": "is a symbolic link or lies behind one. Cite the file that it points to.",
    "module": "belongs to a submodule. Store the fact in that submodule's own repository.",
    "large": "is larger than 5 MB, the limit for a cited file. Cite a smaller file.",
    "locked": "cannot be opened. Check its permissions.",
    "folder": "is a folder. Cite a file in it.",
    "absent": "is not in the repository at this commit. Check the path, from the repository's "
    "root, and that the branch is pushed.",
    "unlisted": "is not a file of this checkout. Check the path, and that git does not ignore it.",
}


class Tree(Protocol):
    """Regular files of up to 5 MB that are not excluded. Anything else reads as None."""

    @property
    def commit(self) -> str | None: ...

    def paths(self) -> list[str]: ...

    def read(self, path: str) -> bytes | None: ...

    def read_many(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]: ...

    def refusal(self, path: str) -> InvalidCitation:
        """Why `read` gives None for this path."""


def existing(tree: Tree) -> Collection[str]:
    """Every path that is there, also links, submodules, and large and excluded files."""
    if isinstance(tree, WorkingTree):
        return [path.removesuffix("/") for path in tree.names() if tree.has(path)]
    return tree.names() if isinstance(tree, GitTree) else tree.paths()


def files_where(tree: Tree, wanted: Callable[[str], object]) -> list[str]:
    """Those of the `existing` paths that are wanted and not excluded."""
    if not isinstance(tree, GitTree | WorkingTree):
        return list(filter(wanted, tree.paths()))
    names = (name.removesuffix("/") for name in tree.names())
    found = [path for path in names if wanted(path) and not tree.is_excluded(path)]
    return list(filter(tree.has, found)) if isinstance(tree, WorkingTree) else found


def _nothing_excluded(path: str) -> bool:
    return False


def _refusal(path: str, cause: str, excluded: Callable[[str], bool]) -> InvalidCitation:
    if excluded(path):
        return ExcludedCitation(f"{path} is under content exclusion. Cite another file.")
    error = UnreadFile if cause in ("large", "locked") else InvalidCitation
    return error(f"{path} {_REFUSALS[cause]}")


def _has_commits_since(git: Git, head: str, paths: Collection[str], commit: str, time: int) -> bool:
    """Whether `head` has a commit that touches one of the paths, and that `commit` lacks.

    Where this repository does not know `commit`, those made from `time` (Unix) on count instead.
    """
    # `--missing` keeps a partial clone from asking its remote for an unknown commit.
    command = ("rev-list", "--max-count=1", "--full-history", "--missing=allow-any", head)
    if _COMMIT_ID.fullmatch(commit):
        # If git failed for another reason than the unknown commit, it fails again below.
        with suppress(GitError):
            return bool(git.run(*command, f"^{commit}", "--", *_literal(paths)))
    return bool(git.run(*command, f"--max-age={time:d}", "--", *_literal(paths)))


def _literal(paths: Collection[str]) -> list[str]:
    return [f":(literal,top){path}" for path in paths]


class GitTree:
    """One commit, read with a few git processes in all. Use it from one thread."""

    def __init__(
        self,
        git_dir: Path,
        commit: str,
        excluded: Callable[[str], bool] = _nothing_excluded,
        env: Mapping[str, str] | None = None,
    ) -> None:
        if not _COMMIT_ID.fullmatch(commit):
            raise ValueError("A GitTree takes a full commit id. Resolve the ref first.")
        self.commit = commit
        self._git, self.is_excluded = Git(git_dir, env), excluded
        self._reader: BlobReader | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._reader:
            self._reader.close()
            self._reader = None

    def paths(self) -> list[str]:
        return [path for path in self._entries if self.blob(path)]

    def names(self) -> Collection[str]:
        """Every listed path, unreadable ones too, which is cheaper than `paths`."""
        return self._entries.keys()

    def paths_containing(self, words: Iterable[bytes]) -> set[str]:
        """The paths of all files with any of the words. Git searches faster than we can read."""
        return {name.partition(":")[2] for name in grep(self._git, words, self.commit)}

    def has_edited(self, paths: Collection[str], commit: str, time: int) -> bool:
        """Whether one of the files was edited after `commit`, which stood at `time`."""
        return _has_commits_since(self._git, self.commit, paths, commit, time)

    def blob_ids(self) -> Iterator[tuple[str, str]]:
        """Each of `names` with the id of its content."""
        return ((path, entry.split()[2]) for path, entry in self._entries.items())

    def blob(self, path: str) -> Blob | None:
        """The id and size of a readable file."""
        entry = self._entries.get(path, "")
        if not entry.startswith("100") or self.is_excluded(path):
            return None
        _, _, blob_id, size = entry.split()
        if not size.isdigit():
            raise GitError("The repository lacks a file's content. Fetch it again.")
        return Blob(blob_id, int(size)) if int(size) <= MAX_FILE_BYTES else None

    def link(self, path: str) -> str | None:
        """What a symbolic link points to, as it is written. None for any other path."""
        entry = self._entries.get(path, "")
        if not entry.startswith("120") or self.is_excluded(path):
            return None
        _, _, blob_id, size = entry.split()
        if not size.isdigit() or int(size) > _LONGEST_LINK:
            return None
        return os.fsdecode(dict(self._read([(path, Blob(blob_id, int(size)))]))[path])

    def read(self, path: str) -> bytes | None:
        return dict(self.read_many([path])).get(path)

    def read_many(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """The readable files among `paths`, in order. A long list is streamed and not cached."""
        blobs = {path: blob for path in paths if (blob := self.blob(path))}
        # A pass over the whole tree would evict the cited files from the cache.
        is_few = len(blobs) <= _FEW_FILES
        kept = {path: contents.get(blob.id) for path, blob in blobs.items()} if is_few else {}
        unread = self._read((path, blob) for path, blob in blobs.items() if kept.get(path) is None)
        for path, blob in blobs.items():
            if (data := kept.get(path)) is None:
                data = next(unread)[1]
                if is_few:
                    contents.keep(blob.id, data)
            yield path, data

    def _read(self, wanted: Iterable[tuple[str, Blob]]) -> Iterator[tuple[str, bytes]]:
        self._reader = self._reader or BlobReader(self._git)
        yield from self._reader.read(wanted)

    def refusal(self, path: str) -> InvalidCitation:
        causes = {"100": "large", "120": "link", "160": "module"}
        for prefix in (path, *(parent.as_posix() for parent in Path(path).parents)):
            cause = causes.get(self._entries.get(prefix, "")[:3])
            if cause and (prefix == path or cause != "large"):
                return _refusal(path, cause, self.is_excluded)
        is_folder = any(name.startswith(f"{path}/") for name in self._entries)
        return _refusal(path, "folder" if is_folder else "absent", self.is_excluded)

    @cached_property
    def _entries(self) -> Mapping[str, str]:
        return listings.of(self._git, self.commit)


class WorkingTree:
    """A checkout's tracked and untracked files, with uncommitted edits, less what git ignores.

    Two kinds of file are read from git's index, so that they match the commit: one outside a sparse
    checkout's cone, and one in Git LFS, which reads as its pointer.
    """

    def __init__(self, root: Path, excluded: Callable[[str], bool] = _nothing_excluded) -> None:
        self.root = root.resolve()
        self.is_excluded = excluded
        self._real_folders = {"": True}
        self._git, self._objects = Git(self.root), ObjectStore(self.root)

    @cached_property
    def commit(self) -> str | None:
        """The commit that is checked out, or None before the first one."""
        return self._git.run("rev-parse", "--verify", "--quiet", "HEAD", empty_on=1).strip() or None

    def paths(self) -> list[str]:
        allowed = (path for path in self._listed if not self.is_excluded(path))
        return [path for path in allowed if self._indexed_id(path) or not self._fault(path)]

    def names(self) -> Collection[str]:
        return self._listed.keys()

    def paths_containing(self, words: Iterable[bytes]) -> set[str]:
        # Git searches only the files that it tracks, and has not been told to assume unchanged.
        words, unsearched = list(words), {path for path, tag in self._listed.items() if tag != "H"}
        sparse = set(filter(self._is_sparse, unsearched))
        # In a partial clone, a search of the index would fetch each absent file.
        if sparse and not self._objects.promisor:
            unsearched -= sparse.difference(grep(self._git, words, "--cached"))
        return {*grep(self._git, words), *unsearched, *self._lfs_ids}

    def link(self, path: str) -> str | None:
        """Like `GitTree.link`. A full path into this checkout is made relative."""
        file = self.root / path
        if path not in self._listed or self.is_excluded(path) or not file.is_symlink():
            return None
        return Path(os.path.relpath(file.parent / file.readlink(), file.parent)).as_posix()

    def read(self, path: str) -> bytes | None:
        return dict(self.read_many([path])).get(path)

    def read_many(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """The readable files among `paths`, in order."""
        allowed = {path: self._indexed_id(path) for path in paths if not self.is_excluded(path)}
        indexed, ahead = self._objects.read({path: id for path, id in allowed.items() if id}), None
        for path, id in allowed.items():
            data = None
            if id and (ahead := ahead or next(indexed, None)) and ahead[0] == path:
                data, ahead = ahead[1], None
            # A file committed before its LFS rule has no pointer, and may have been edited since.
            if not id or not (self._is_sparse(path) or (data or b"").startswith(LFS_POINTER)):
                data = self._read_from_disk(path)
            if data is not None:
                yield path, data

    def _read_from_disk(self, path: str) -> bytes | None:
        if self._fault(path):
            return None
        try:
            with open(f"{self.root}/{path}", "rb", buffering=0) as file:  # noqa: PTH123
                return file.read()
        except OSError:
            return None

    def refusal(self, path: str) -> InvalidCitation:
        file, cause = self.root / path, self._fault(path) or "locked"
        folders = [file, *file.parents[: path.count("/")]]
        if self._indexed_id(path):
            cause = "large"
        elif os.path.realpath(file) != str(file):
            cause = "link"
        elif any(os.path.lexists(folder / ".git") for folder in folders):
            cause = "module"
        elif any(name.startswith(f"{path}/") for name in self._listed):
            cause = "folder"
        return _refusal(path, cause, self.is_excluded)

    def has_edited(self, paths: Collection[str], commit: str, time: int) -> bool:
        """Like `GitTree.has_edited`. Uncommitted edits count."""
        status = ("--no-optional-locks", "status", "--porcelain", "--untracked-files=all")
        if self.commit is None or self._git.run(*status, "--", *_literal(paths)):
            return True
        return _has_commits_since(self._git, self.commit, paths, commit, time)

    def relative(self, citation: Citation, cwd: Path) -> Citation:
        """The citation with its path from the root. The path is tried from `cwd`, then the root."""
        if citation.assertion:
            return citation
        inside = []
        for file in (cwd / citation.path, self.root / citation.path):
            # The last part stays unresolved, so that a link is refused and not followed.
            real = Path(os.path.realpath(file.parent), file.name)
            if real.is_relative_to(self.root):
                inside.append(real)
        if not inside:
            raise InvalidCitation("A cited path is outside this repository. Cite a file in it.")
        file = next(filter(self._has, inside), inside[0])
        path = tree_path(file.relative_to(self.root).as_posix())
        composed = unicodedata.normalize("NFC", path)
        return citation._replace(path=composed if composed in self._listed else path)

    def has(self, path: str) -> bool:
        return os.path.lexists(f"{self.root}/{path}") or self._is_sparse(path)

    def _has(self, file: Path) -> bool:
        return self.has(file.relative_to(self.root).as_posix())

    def _is_sparse(self, path: str) -> bool:
        """Whether git has left the file out of the folder. It is not deleted."""
        return self._listed.get(path) in ("S", "s") and not os.path.lexists(f"{self.root}/{path}")

    def _indexed_id(self, path: str) -> str | None:
        """The blob to read in place of the file on disk, if any."""
        if self._is_sparse(path):
            return self._index_ids.get(path)
        is_lfs = path in self._lfs_ids and os.path.lexists(f"{self.root}/{path}")
        return self._lfs_ids[path] if is_lfs else None

    @cached_property
    def _index_ids(self) -> dict[str, str]:
        return self._staged()

    @cached_property
    def _lfs_ids(self) -> dict[str, str]:
        rules = (path for path in self._listed if path.endswith(".gitattributes"))
        uses_lfs = any(b"filter=lfs" in (self._read_from_disk(path) or b"") for path in rules)
        return self._staged(":(attr:filter=lfs)") if uses_lfs else {}

    def _staged(self, *pathspec: str) -> dict[str, str]:
        """The blob id of each regular file in the index."""
        records = self._git.run("ls-files", "-z", "--stage", "--", *pathspec).split("\0")
        rows = (record.partition("\t") for record in records if record.startswith("100"))
        return {path: entry.split()[1] for entry, _, path in rows}

    @cached_property
    def _listed(self) -> dict[str, str]:
        """Each path with the letter for its status."""
        output = self._git.run("ls-files", "-zv", "--cached", "--others", "--exclude-standard")
        return {record[2:]: record[0] for record in output.split("\0")[:-1]}

    def _fault(self, path: str) -> str | None:
        if path not in self._listed:
            return "unlisted"
        try:
            status = os.lstat(f"{self.root}/{path}")  # a Path for each file would double the cost
        except OSError:
            return "unlisted"
        if not stat.S_ISREG(status.st_mode) or not self._is_real(path.rpartition("/")[0]):
            return "unlisted"
        return "large" if status.st_size > MAX_FILE_BYTES else None

    def _is_real(self, folder: str) -> bool:
        """False behind a symbolic link, which may have replaced a tracked folder."""
        if folder not in self._real_folders:
            is_link = (self.root / folder).is_symlink()
            self._real_folders[folder] = not is_link and self._is_real(folder.rpartition("/")[0])
        return self._real_folders[folder]
