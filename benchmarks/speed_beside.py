"""Recall and store in this checkout, beside another one in the same run.

python -m benchmarks.speed_beside OTHER_CHECKOUT [--size 3000]

Each checkout fills and serves a portal with its own code and its own `.venv`. The two get short
blocks of the same calls in turn, so that a busy moment slows both alike.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil

from benchmarks.labelled import model_folder
from benchmarks.speed import PAUSE, Agent
from tests.portal import Portal

BLOCK = 8
# Runs in a checkout. It prints a token and the facts to store, which are the same in each.
FILL = """
import json, sys
from pathlib import Path
from benchmarks.speed import new_portal
scratch, size, calls = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
new_portal(scratch)
from benchmarks import speed_data
keys, _ = speed_data.make_portal(speed_data.make_code(scratch / "code"), [size], 1)
print(json.dumps([keys[0], [speed_data.fact(size + turn) for turn in range(calls)]]))
"""


@dataclass
class Served:
    agent: Agent
    process: psutil.Process
    new_facts: list[dict[str, str]]

    def cpu_seconds(self) -> float:
        processes = [self.process, *self.process.children(recursive=True)]
        return sum(sum(process.cpu_times()[:2]) for process in processes)


def serve(checkout: Path, size: int, calls: int, stack: ExitStack) -> Served:
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    python = str(checkout / ".venv/bin/python")
    fill = [python, "-c", FILL, str(scratch), str(size), str(calls)]
    key, new_facts = json.loads(subprocess.check_output(fill, cwd=checkout).splitlines()[-1])
    portal = Portal(
        scratch / "home",
        arguments=["--only", "web"],
        env={"MEMORYPORTAL_EMBEDDING_MODEL": str(model_folder())},
        command=(python, "-m", "memoryportal"),
    )
    stack.callback(portal.start().close)
    return Served(Agent(portal.port, key), psutil.Process(portal.process.pid), new_facts)


def compare(
    name: str, call: Callable[[Served, int], float], portals: list[Served], calls: int
) -> None:
    """Print the median time of a call and the server's mean CPU time, for both portals."""
    seconds: list[list[float]] = [[], []]
    cpu = [-portal.cpu_seconds() for portal in portals]
    for first in range(0, calls, BLOCK):
        for portal, own in zip(portals, seconds, strict=True):
            time.sleep(PAUSE)
            own += [call(portal, turn) for turn in range(first, min(first + BLOCK, calls))]
    cpu = [(start + one.cpu_seconds()) / calls for start, one in zip(cpu, portals, strict=True)]
    for kind, (ours, theirs) in (("median", map(median, seconds)), ("CPU", cpu)):
        print(f"{f'{name}, {kind}':32}{1000 * ours:8.1f}{1000 * theirs:8.1f}{ours / theirs:8.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", type=Path, help="a checkout that has a .venv")
    parser.add_argument("--size", type=int, default=3000, help="facts in the repository")
    parser.add_argument("--calls", type=int, default=224, help="calls of each kind")
    options = parser.parse_args()
    size, calls = options.size, options.calls
    with ExitStack() as stack:
        checkouts = (Path(__file__).parents[1], options.other.resolve())
        portals = [serve(checkout, size, calls, stack) for checkout in checkouts]
        for portal in portals:
            # The first recall loads the model and the search index.
            portal.agent.recall(size, 0)
        print(f"{'ms':32}{'this':>8}{'other':>8}{'ratio':>8}")
        for name, call in (
            ("recall, best 5", lambda one, turn: one.agent.recall(size, turn, limit=5)),
            ("recall, 2,000 tokens", lambda one, turn: one.agent.recall(size, turn)),
            ("store", lambda one, turn: one.agent.store(size, one.new_facts[turn])),
        ):
            compare(name, call, portals, calls)


if __name__ == "__main__":
    main()
