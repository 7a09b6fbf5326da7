"""Finds programs such as git on PATH, so that a repository's own files are never run instead."""

import errno
import os
import sys
from collections.abc import Mapping
from itertools import product


def program_path(
    name: str, env: Mapping[str, str] | None = None, windows_suffixes: tuple[str, ...] = (".exe",)
) -> str:
    """The program's full path. Raises FileNotFoundError if PATH has none.

    Given a bare name, Windows looks in the current folder first, and so does `shutil.which` there.
    A relative entry of PATH does the same on any system, and is passed over.
    """
    suffixes = windows_suffixes if sys.platform == "win32" else ("",)
    for folder, suffix in product(os.get_exec_path(env), suffixes):
        path = os.path.join(folder.strip('"'), name + suffix)  # noqa: PTH118
        if os.path.isabs(path) and os.path.isfile(path) and os.access(path, os.X_OK):  # noqa: PTH113, PTH117
            return path
    raise FileNotFoundError(errno.ENOENT, "it is not installed, or not on PATH", name)
