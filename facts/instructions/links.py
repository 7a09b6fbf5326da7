"""Follows symbolic links, as agents do, but only to the tree's own files."""

import posixpath
import re
from itertools import islice

from facts.citations.trees import GitTree, Tree, WorkingTree, files_where

# How many links in a row are followed. This also ends a loop.
MAX_LINKS = 8
# Each one costs a pass over the tree's paths.
MAX_LINKED_FOLDERS = 100
# The folders that hold instruction files, and that projects share by linking to them.
_RULES_FOLDER = re.compile(r"(?:^|/)\.(?:claude|cursor|github)(?:$|/rules|/instructions)")


def real_path(tree: Tree, path: str) -> str:
    """Returns the path with its links resolved. One that leaves the tree names no file in it."""
    if not isinstance(tree, GitTree | WorkingTree):
        return path
    for _ in range(MAX_LINKS):
        parts = path.split("/")
        for depth in range(1, len(parts) + 1):
            if target := tree.link("/".join(parts[:depth])):
                path = posixpath.normpath(
                    posixpath.join(*parts[: depth - 1], target, *parts[depth:])
                )
                break
        else:
            break
    return path


def linked_folders(tree: Tree) -> dict[str, str]:
    """Returns each link such as `.claude/rules`, with the path that it leads to."""
    paths = (one for one in files_where(tree, _RULES_FOLDER.search) if not one.endswith(".md"))
    links = ((path, real) for path in paths if (real := real_path(tree, path)) != path)
    return dict(islice(links, MAX_LINKED_FOLDERS))


def paths_behind(tree: Tree, link: str, folder: str) -> list[str]:
    """Returns the paths that the folder's files have through the link."""
    inside = files_where(tree, re.compile(re.escape(f"{folder}/")).match)
    return [link + path.removeprefix(folder) for path in inside]
