"""How facts heal after years of real history, through a real portal and the client.

    python -m benchmarks.healing CLONE_OF_EXPRESS:express CLONE_OF_JEKYLL:jekyll

Each labelled fact is stored at its old commit. At the new one, `memoryportal tend` lists what is
withheld, and the labels stand in for the agent: a true fact that is changed is upvoted, and a false
one is downvoted. A true fact that is missing needs new citations, which the labels do not have, so
it counts as not healed.
"""

import argparse
import json
import os
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.labelled import Record, records
from facts import limits
from facts.cited_lines import MISMATCH_WARNING
from facts.delivery import text
from facts.types import Json
from memoryportal.client import store
from memoryportal.client.credentials import Login
from memoryportal.client.http import Connection
from memoryportal.client.recall import recall
from memoryportal.client.workspace import Workspace
from tests.memoryportal.client.machines import PROGRAM, Founder, Team
from tests.portal import Portal


def git(folder: Path, *arguments: str) -> None:
    subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)


def applied(workspace: Workspace) -> set[int]:
    return {one["id"] for one in recall(workspace, {"budget": limits.MAX_BUDGET})["facts"]}


def tend(team: Team, folder: Path) -> list[Json]:
    login = {"MEMORYPORTAL_URL": team.portal.url, "MEMORYPORTAL_TOKEN": team.token}
    command = [PROGRAM, "tend", "--json", "--repo", team.repo]
    listed = subprocess.check_output(command, cwd=folder, env=os.environ | login)
    return list(json.loads(listed)["facts"])


def measure(team: Team, clone: Path, name: str, folder: Path) -> dict[str, object]:
    facts = records(f"facts-{name}")
    git(folder.parent, "clone", "--shared", "--no-checkout", str(clone.resolve()), folder.name)
    git(folder, "checkout", facts[0]["old"])
    workspace = Workspace(Connection(Login(team.portal.url, team.token)), folder, team.repo)
    labelled: dict[int, Record] = {}
    warned = 0
    for fact in facts:
        fields = {key: fact[key] for key in ("subject", "fact", "citations")}
        reply = store.store_fact(workspace, fields | {"distinct": True})
        labelled[reply["memory"]["id"]] = fact
        warned += MISMATCH_WARNING in reply["detail"]
    git(folder, "checkout", facts[0]["new"])
    true, false = (
        {id for id, fact in labelled.items() if fact["at_new"] == label}
        for label in ("true", "false")
    )
    before, offered = applied(workspace), {one["id"]: one for one in tend(team, folder)}
    costs = [text.estimate_tokens("\n".join(text.recheck_lines(one))) for one in offered.values()]
    changed = {id for id, one in offered.items() if one["evidence"] == "changed"}
    for direction, ids in (("upvote", changed & true), ("downvote", false & offered.keys())):
        store.vote(workspace, {"direction": direction, "ids": sorted(ids)})
    after, withheld = applied(workspace), labelled.keys() - before
    return {
        "facts warned of a mismatch when stored": f"{warned}/{len(facts)}",
        "withheld facts that tend offers": f"{len(withheld & offered.keys())}/{len(withheld)}",
        "tokens of a recheck: median, most": f"{median(costs):.0f}, {max(costs)}",
        "true facts applied before": f"{len(true & before)}/{len(true)}",
        "true facts applied after the votes": f"{len(true & after)}/{len(true)}",
        "false facts applied: before, after": f"{len(false & before)}, {len(false & after)} "
        f"of {len(false)}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", metavar="CLONE:NAME")
    sets = [one.rpartition(":")[::2] for one in parser.parse_args().sets]
    with tempfile.TemporaryDirectory() as scratch, closing(Portal(Path(scratch, "home"))) as portal:
        founder = Founder(portal.start(), teams=len(sets))
        columns = [
            measure(founder.team(), Path(clone), name, Path(scratch, name)) for clone, name in sets
        ]
    print("| |", " | ".join(name for _, name in sets), "|\n" + "| --- " * (len(sets) + 1) + "|")
    for row in columns[0]:
        print(f"| {row} |", " | ".join(str(column[row]) for column in columns), "|")


if __name__ == "__main__":
    main()
