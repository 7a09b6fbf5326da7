"""The wheel's lists of files and libraries, against what its modules import, however late."""

import ast
import sys
from email import message_from_bytes
from importlib import metadata
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from memoryportal.operations.client_wheel import ROOT, build_wheel

OWN = ("audit", "facts", "memoryportal", "policies")
# They also lead to the server's commands, and say so where those are absent.
ENTRY_POINTS = ("memoryportal/__main__.py", "memoryportal/cli.py")


def imported_by(wheel):
    """A late import runs only in the command that needs it, so the modules are parsed."""
    for name in wheel.namelist():
        if name.endswith(".py") and name not in ENTRY_POINTS:
            for node in ast.walk(ast.parse(wheel.read(name))):
                if isinstance(node, ast.Import):
                    yield from (alias.name for alias in node.names)
                elif isinstance(node, ast.ImportFrom):
                    yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_it_has_every_file_and_library_that_the_client_imports():
    wheel = ZipFile(BytesIO(build_wheel()))
    files, libraries = set(), set()
    for parts in (name.split(".") for name in imported_by(wheel)):
        if parts[0] in OWN:
            for depth in range(1, len(parts) + 1):
                place = Path(*parts[:depth])
                spellings = (place / "__init__.py", place.with_suffix(".py"))
                files |= {path.as_posix() for path in spellings if (ROOT / path).is_file()}
        elif parts[0] not in sys.stdlib_module_names:
            libraries.add(parts[0])
    assert files - set(wheel.namelist()) == set()

    (info,) = (wheel.read(name) for name in wheel.namelist() if name.endswith("/METADATA"))
    required = {
        Requirement(line).name for line in message_from_bytes(info).get_all("Requires-Dist")
    }
    providers = metadata.packages_distributions()
    assert required == {canonicalize_name(name) for one in libraries for name in providers[one]}
