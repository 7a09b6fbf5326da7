"""Replays git histories, learning only from the past, and counts known bumps and alarms.

    python -m benchmarks.learning CLONE [CLONE ...]

A bump is a commit that writes the same new dotted version into two or more files, not counting
lock files, changelogs, and vendored and generated files. It is known if it changes a line that one
of the facts proposed at its parent cites. An alarm is a commit for which the real review against
those facts has an `out_of_sync` finding.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

from facts import limits
from facts.citations import GitTree, capture, review_all
from facts.learning.groups import Learner
from facts.learning.history import Commit, History, split_line
from facts.learning.proposals import is_generated, lessons


def bumped(commit: Commit, clone: Path) -> set[tuple[str, tuple[str, ...]]]:
    """The lines of the commit's multi-file version bumps, by path and shape."""
    by_value = defaultdict(set)
    for _, new in commit.swaps:
        if re.match(r"\d+\.\d", new.value):
            by_value[new.value].add((new.path, new.shape))
    shared = (lines for lines in by_value.values() if len({path for path, _ in lines}) > 1)
    found = set().union(*shared)
    with GitTree(clone, commit.id) as tree:
        files = tree.read_many({path for path, _ in found})
        generated = {path for path, data in files if is_generated(data)}
    written = ({one for one in lines if one[0] not in generated} for lines in by_value.values())
    return set().union(*(lines for lines in written if len({path for path, _ in lines}) > 1))


def replay(clone: Path) -> tuple[int, int, int, list[str]]:
    history, learner = History(clone, None, "HEAD", limits.LEARNED_COMMITS), Learner()
    parents = dict(zip(history.ids[1:], history.ids, strict=False))
    bumps, known, alarms = 0, 0, []
    for commit in history.commits():
        bump, candidates = bumped(commit, clone), set(learner.candidates())
        bumps += bool(bump)
        touched = {(old.path, old.shape) for old, _ in commit.swaps}
        if any(learner.track(old) in candidates for old, _ in commit.swaps):
            with GitTree(clone, parents[commit.id]) as base, GitTree(clone, commit.id) as head:
                facts, sentences, cited = [], [], set()
                for proposal in lessons(learner, base).proposals[: limits.LEARNED_FACTS]:
                    lines = {_line(base, one.path, one.start or 0) for one in proposal.citations}
                    if lines & touched:
                        facts.append([capture(base, proposal.citations)])
                        sentences.append(proposal.fact)
                        cited |= lines
                known += bool(bump & cited)
                reviews = review_all(base, head, facts, sentences)
                found = [one for one in reviews if one and one.values]
                for one in [one for one in found if one.type == "out_of_sync"][:1]:
                    changed, left = (
                        ", ".join(f"{at.path}:{at.start}" for at in side[:3])
                        for side in (one.changed, one.untouched)
                    )
                    alarms.append(f"{commit.id[:8]} {one.values} in {changed}; not in {left}")
        learner.add(commit)
    return len(history.ids), bumps, known, alarms


def _line(tree: GitTree, path: str, number: int) -> tuple[str, tuple[str, ...]]:
    text = (tree.read(path) or b"").decode(errors="replace")
    return path, split_line(text.split("\n")[number - 1])[0]


def main() -> None:
    totals = [0, 0, 0, 0]
    for clone in sys.argv[1:]:
        commits, bumps, known, alarms = replay(Path(clone))
        print(f"{clone}: {commits} commits, {known} of {bumps} bumps known, {len(alarms)} alarms")
        print("".join(f"  {alarm}\n" for alarm in alarms), end="", flush=True)
        totals = [a + b for a, b in zip(totals, (commits, bumps, known, len(alarms)), strict=True)]
    commits, bumps, known, count = totals
    print(f"Known: {known / max(bumps, 1):.1%} of {bumps}. ", end="")
    print(f"Alarms: {count} in {commits} commits, {1000 * count / commits:.2f} in 1,000.")


if __name__ == "__main__":
    main()
