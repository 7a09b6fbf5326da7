"""Measure which facts the real hooks tell an agent before its first edit, and at what cost.

    python -m benchmarks.delivery NAME=CLONE [NAME=CLONE ...] [--keyword] [--misses]

NAME is a set in benchmarks/data, such as express, and CLONE a clone of its repository. Each prompt
gets a fresh Claude Code session, which then reads the files that the real commit went on to edit.
"""

import argparse
import re
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.labelled import Record, model_folder, records
from facts.citations import parse_citations
from facts.delivery.text import estimate_tokens
from tests.memoryportal.client.machines import Founder, Machine, Team
from tests.portal import Portal


class Told(NamedTuple):
    facts: set[str]
    tokens: int
    # Whether anything came after the briefing.
    for_prompt: bool


class Hooks:
    def __init__(self, machine: Machine, labels: dict[int, str]) -> None:
        self._machine, self._labels = machine, labels

    def session(self, id: str, prompt: Record) -> Told:
        texts = [self._run("session-start", id), self._run("prompt", id, prompt=prompt["prompt"])]
        for file in (self._machine.git.path / path for path in prompt["paths"]):
            if file.is_file():
                read = {"tool_name": "Read", "tool_input": {"file_path": str(file)}}
                texts.append(self._run("post-tool", id, **read))
        facts = [self._facts_in(text) for text in texts]
        return Told(set().union(*facts), sum(map(estimate_tokens, texts)), any(facts[1:]))

    def _facts_in(self, text: str) -> set[str]:
        return {self._labels[int(id)] for id in re.findall(r"(?m)^- \[(\d+)\]", text)}

    def _run(self, event: str, session: str, **payload: object) -> str:
        return str(self._machine.hook(event, session_id=session, **payload))


def in_one_file(facts: Sequence[Record]) -> Told:
    lines = (f"- {one['subject']}: {one['fact']} ({', '.join(one['citations'])})" for one in facts)
    return Told({one["id"] for one in facts}, estimate_tokens("\n".join(lines)), False)


def counted(prompt: Record, told: Told) -> Counter[str]:
    if prompt["kind"] == "chatter":
        return Counter(chatter=1, answered=int(told.for_prompt))
    return Counter(
        tasks=1,
        needed=len(prompt["needed"]),
        arrived=len(told.facts.intersection(prompt["needed"])),
        told=len(told.facts),
        fitting=len(told.facts.intersection(prompt["needed"] + prompt["related"])),
        tokens=told.tokens,
    )


def measure(
    team: Team, folder: Path, name: str, clone: str, misses: bool
) -> dict[str, Counter[str]]:
    facts, machine = records(f"facts-{name}"), team.log_in(Machine(folder, team.remote))
    machine.git.git("fetch", "-q", "--depth=1", f"file://{Path(clone).resolve()}", facts[0]["old"])
    machine.git.git("checkout", "-q", "FETCH_HEAD")
    labels = {}
    for one in facts:
        wording = {"subject": one["subject"], "fact": one["fact"]}
        labels[team.store(machine, wording, parse_citations(one["citations"]))] = one["id"]
    totals = {way: Counter[str]() for way in ("hooks", "everything in one file")}
    for number, prompt in enumerate(records(f"prompts-{name}")):
        told = Hooks(machine, labels).session(f"{name}{number}", prompt)
        totals["hooks"] += counted(prompt, told)
        if misses and (missed := set(prompt["needed"]) - told.facts):
            print(name, sorted(missed), prompt["prompt"][:70].replace("\n", " "))
        totals["everything in one file"] += counted(prompt, in_one_file(facts))
    return totals


def report(name: str, totals: dict[str, Counter[str]]) -> None:
    print(f"\n{name:28}needed told  told that fit  tokens a task  chatter answered")
    for way, one in totals.items():
        print(
            f"{way:28}{one['arrived']:3}/{one['needed']:<3}{one['arrived'] / one['needed']:4.0%}"
            f"{one['fitting'] / one['told']:15.0%}{one['tokens'] / one['tasks']:15,.0f}"
            f"{one['answered']:15}/{one['chatter']}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", metavar="NAME=CLONE")
    parser.add_argument("--keyword", action="store_true", help="rank without the model")
    parser.add_argument("--misses", action="store_true", help="list needed facts not told")
    options = parser.parse_args()
    model = "off" if options.keyword else str(model_folder())
    with tempfile.TemporaryDirectory() as scratch:
        portal = Portal(Path(scratch, "portal"), env={"MEMORYPORTAL_EMBEDDING_MODEL": model})
        overall: dict[str, Counter[str]] = {}
        try:
            founder = Founder(portal.start(), teams=len(options.sets))
            for name, _, clone in (one.partition("=") for one in options.sets):
                folder = Path(scratch, name)
                totals = measure(founder.team(), folder, name, clone, options.misses)
                report(name, totals)
                overall = {way: overall.get(way, Counter()) + one for way, one in totals.items()}
        finally:
            portal.close()
    report("all", overall)


if __name__ == "__main__":
    main()
