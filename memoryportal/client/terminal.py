"""Prints untrusted text so that it cannot control a terminal or run a command in a CI log."""

import json
import re
import sys
from collections.abc import Iterable

# Control characters, and those that reorder a line.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# GitHub Actions and Azure Pipelines obey these in a job's output.
_CI_COMMAND = re.compile(r"^([\s\ufeff]*:)(?=:)|(#)(?=#(?:vso)?\[)", re.MULTILINE)


def sanitize(text: str) -> str:
    """Replace control characters with spaces, and break up CI workflow commands."""
    return _CI_COMMAND.sub(r"\1\2 ", _CONTROL.sub(" ", text))


def one_line(text: str) -> str:
    return " ".join(text.split())


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(sanitize(line), flush=True)


def warn(line: str) -> None:
    print(sanitize(line), file=sys.stderr, flush=True)


def print_json(reply: object) -> None:
    print(re.sub(r"#(?=#(?:vso)?\[)", r"\\u0023", json.dumps(reply, indent=2)))


def annotate(level: str, message: str, **properties: object) -> None:
    """Print a GitHub Actions annotation."""
    listed = ",".join(
        f"{name}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
        if value is not None
    )
    print(f"::{level} {listed}::{_escaped(message)}")


def _escaped(text: str) -> str:
    return sanitize(text).replace("%", "%25").replace("\n", "%0A")
