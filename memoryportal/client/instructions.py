"""Checks a checkout's instruction files against its own history. It needs no portal."""

from facts.citations import WorkingTree
from facts.instructions.files import UNREADABLE, find_instructions
from facts.instructions.removals import Removals
from facts.instructions.stale import find_stale
from facts.types import Json
from memoryportal.client.checkout import Checkout
from memoryportal.client.terminal import annotate
from policies.errors import Invalid


def stale_instructions(checkout: Checkout) -> list[Json]:
    tree = WorkingTree(checkout.root)
    found = find_stale(tree, Removals(tree.root, None, tree.commit)) if tree.commit else []
    # Without the history, or with a file unread, finding nothing would read as a pass.
    if not found:
        require_history(checkout)
        for file in find_instructions(tree):
            if file.problem == UNREADABLE:
                raise Invalid(f"{file.path}: {UNREADABLE}", code="unreadable_instructions")
    return [one.to_json() for one in found]


def require_history(checkout: Checkout) -> None:
    if checkout.git("rev-parse", "--is-shallow-repository").strip() == "true":
        raise Invalid(
            "This is a shallow clone, which lacks the history to read. Run `git fetch "
            "--unshallow`. In GitHub Actions, check out with `fetch-depth: 0`.",
            code="shallow_clone",
        )


def stale_line(stale: Json) -> str:
    return f"{stale['path']}:{stale['line']}: {stale['detail']}"


def annotate_stale(level: str, stale: Json) -> None:
    annotate(
        level, stale["detail"], file=stale["path"], line=stale["line"], title="Stale instruction"
    )
