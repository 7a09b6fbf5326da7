"""The client as a wheel, which the portal builds from its own installed files and hands out.

Its modules and dependencies are found by following the client's imports, so there is no list to
keep up. The files are only read, never imported.
"""

import ast
import re
import sys
from base64 import urlsafe_b64encode
from collections.abc import Iterable, Iterator
from functools import cache
from hashlib import sha256
from importlib import metadata
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

NAME = "memoryportal"
ROOT = Path(__file__).parents[2]
OWN_PACKAGES = ("audit", "facts", "memoryportal", "policies")
# Taken whole, since some of their modules are imported by name as they run.
CLIENT_PACKAGES = ("memoryportal/client", "memoryportal/protocol")
# Their imports are not followed: they lead to the server's commands too.
ENTRY_POINTS = ("memoryportal/__main__.py", "memoryportal/cli.py")


def wheel_path() -> str:
    """Installers read the name and version from the URL, so it must end in the file's name."""
    return reverse("client-wheel", args=[f"{NAME}-{metadata.version(NAME)}-py3-none-any.whl"])


@never_cache
@require_safe
def current_wheel(request: HttpRequest) -> HttpResponse:
    return redirect(wheel_path())


@never_cache
@require_safe
def download(request: HttpRequest, name: str) -> HttpResponse:
    if name != wheel_path().rpartition("/")[2]:
        raise Http404
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return HttpResponse(build_wheel(), content_type="application/zip", headers=headers)


@cache
def build_wheel() -> bytes:
    """The same bytes on every node of one version."""
    paths, libraries = _client_files()
    files = {path.relative_to(ROOT).as_posix(): path.read_bytes() for path in sorted(paths)}
    own = metadata.metadata(NAME)
    info = f"{NAME}-{own['Version']}.dist-info"
    files[f"{info}/METADATA"] = _lines(
        "Metadata-Version: 2.1",
        f"Name: {NAME}",
        f"Version: {own['Version']}",
        # An upper bound is for the server's dependencies.
        f"Requires-Python: {next(one for one in own['Requires-Python'].split(',') if '>' in one)}",
        "Summary: The Memory Portal client, without the server",
        *(f"Requires-Dist: {requirement}" for requirement in _requirements(libraries)),
    )
    files[f"{info}/WHEEL"] = _lines(
        "Wheel-Version: 1.0", f"Generator: {NAME}", "Root-Is-Purelib: true", "Tag: py3-none-any"
    )
    files[f"{info}/entry_points.txt"] = _lines("[console_scripts]", f"{NAME} = {NAME}.cli:main")
    rows = (f"{name},sha256={_digest(data)},{len(data)}" for name, data in files.items())
    files[f"{info}/RECORD"] = _lines(*rows, f"{info}/RECORD,,")
    with ZipFile(buffer := BytesIO(), "w") as wheel:
        for name, data in files.items():
            entry = ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, data, ZIP_DEFLATED)
    return buffer.getvalue()


def _client_files() -> tuple[set[Path], set[str]]:
    """The client's files with all that they import from the project, and the other imports."""
    whole = (path for package in CLIENT_PACKAGES for path in (ROOT / package).rglob("*"))
    waiting = [path for path in whole if path.is_file() and "__pycache__" not in path.parts]
    files, libraries = {ROOT / name for name in ENTRY_POINTS}, set()
    while waiting:
        if (path := waiting.pop()) in files:
            continue
        files.add(path)
        for module in _imports(path) if path.suffix == ".py" else ():
            parts = module.split(".")
            if parts[0] in OWN_PACKAGES:
                waiting += _files_of(parts)
            elif parts[0] not in sys.stdlib_module_names:
                libraries.add(parts[0])
    return files, libraries


def _imports(path: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = path.relative_to(ROOT).parts[: -node.level] if node.level else ()
            module = ".".join(filter(None, (*package, node.module)))
            yield from (f"{module}.{alias.name}" for alias in node.names)


def _files_of(parts: list[str]) -> Iterator[Path]:
    """The files that importing a dotted name runs. Its last part may be a name in a module."""
    for depth in range(1, len(parts) + 1):
        place = ROOT.joinpath(*parts[:depth])
        spellings = (place / "__init__.py", place.with_suffix(".py"))
        yield from (path for path in spellings if path.is_file())


def _requirements(libraries: Iterable[str]) -> list[str]:
    """The distribution of each library, with the bounds that the project declares for it."""
    declared = {
        _project(one): one for one in metadata.requires(NAME) or () if "extra ==" not in one
    }
    providers = metadata.packages_distributions()
    names = {_project(name) for library in libraries for name in providers[library]}
    return sorted(declared.get(name, name) for name in names)


def _project(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()


def _lines(*lines: str) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _digest(data: bytes) -> str:
    return urlsafe_b64encode(sha256(data).digest()).decode().rstrip("=")
