"""List the facts whose cited code is changed or missing here, or have your agent settle them."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator, Sequence

from facts.types import Json
from memoryportal.client import tending
from memoryportal.client.commands import CommandResult
from memoryportal.client.formatting import WITHHELD_HEADINGS, memory_lines
from memoryportal.client.headless import DEFAULT_MINUTES, HeadlessAgent
from memoryportal.client.terminal import warn
from memoryportal.client.workspace import Workspace
from memoryportal.protocol.agent_config import TITLES


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--agent", choices=TITLES, help="let it work through the list; it cannot change files"
    )
    parser.add_argument(
        "--minutes",
        type=minutes,
        default=DEFAULT_MINUTES,
        help="stop a session of the agent after this long (%(default)s)",
    )


def minutes(value: str) -> float:
    if not 0 < float(value) <= 24 * 60:
        raise ArgumentTypeError("give a number above 0 and up to 1440")
    return float(value)


def run(options: Namespace) -> CommandResult:
    workspace = Workspace.here(options.repo)
    facts = tending.withheld_facts(workspace, to_settle=bool(options.agent))
    if not options.agent:
        return CommandResult({"facts": facts}, _lines(facts))
    root, repo = workspace.require_checkout().root, workspace.repository["full_name"]
    agent = HeadlessAgent(options.agent, root, repo, options.minutes)
    if not facts:
        return CommandResult({"facts": [], "settled": []}, _lines([]))
    warn(f"Facts for {TITLES[agent.name]} to judge: {len(facts)}.")
    for prompt in tending.prompts(facts):
        warn(agent.ask(prompt))
    # What the agent says is not taken on trust: the tree is checked again.
    left = tending.withheld_facts(workspace)
    settled = sorted({one["id"] for one in facts} - {one["id"] for one in left})
    summary = f"Settled {len(settled)} of {len(facts)}."
    return CommandResult({"facts": left, "settled": settled}, [summary, *_lines(left)])


def _lines(facts: Sequence[Json]) -> Iterator[str]:
    for state, heading in WITHHELD_HEADINGS.items():
        if chosen := [memory for memory in facts if memory["evidence"] == state]:
            yield heading
            yield from (line for memory in chosen for line in memory_lines(memory))
    if not facts:
        yield "No fact is changed or missing in this tree."
