"""A summary of the paths that facts concern, so that a hook can pass over all other files.

It may say yes for a file that no fact concerns, which only costs a request. It never says no
wrongly. It holds no readable path, since hooks keep it on disk. Every tool call imports this.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from hashlib import sha256
from zlib import crc32

# Past these sizes the filter would cost more than it saves, and says yes to every file.
MAX_PATHS = 5_000
MAX_FRAGMENTS = 500


def path_filter(paths: Collection[str], globs: Iterable[str]) -> dict[str, str]:
    """The hashes of the cited paths, and for each glob a text that all its matches contain."""
    fragments = {_fragment(glob) for glob in globs}
    if len(paths) > MAX_PATHS or len(fragments) > MAX_FRAGMENTS:
        paths, fragments = (), {""}
    hashes = " ".join(sorted(map(_hash, paths)))
    lines = "".join(f"{one}\n" for one in sorted(fragments))
    digest = sha256(f"{hashes}\n{lines}".encode()).hexdigest()[:32]
    return {"hashes": hashes, "fragments": lines, "digest": digest}


def may_concern(summary: Mapping[str, str], path: str) -> bool:
    fragments = summary["fragments"].splitlines()
    return is_cited(summary, path) or any(one in path.casefold() for one in fragments)


def is_cited(summary: Mapping[str, str], path: str) -> bool:
    # A fact may be about a whole folder, such as one that must not exist.
    folders = (path[: slash.start()] for slash in re.finditer("/|$", path))
    return any(_hash(one) in summary["hashes"] for one in folders)


def _hash(path: str) -> str:
    return f"{crc32(path.encode(errors='replace')):08x}"


def _fragment(glob: str) -> str:
    """The glob's longest run of plain ASCII outside its braces and brackets."""
    plain = re.sub(r"[{\[].*[}\]]", "*", re.sub(r"^\.[/\\]", "", glob))
    return str(max(re.findall(r"[\w.-]*", plain, re.ASCII), key=len)).lower()
