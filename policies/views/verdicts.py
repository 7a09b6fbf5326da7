"""A user's standing as a grid, kind by surface, with the reason for each cell that is not on."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from policies import access, checker, roles
from policies.actors import Actor
from policies.links import absolute
from policies.models import Repository
from policies.resolve import Verdict
from policies.standing import Standing
from policies.vocabulary import Kind, Right, Surface

ON, RECALL_ONLY, OFF, NEVER = "On", "Recall only", "Off", "Never"
LOOKS = {
    ON: ("green", "check"),
    RECALL_ONLY: ("yellow", "eye"),
    OFF: ("red", "x"),
    NEVER: ("gray", "minus"),
}


@dataclass(frozen=True)
class Cell:
    state: str
    verdict: Verdict

    @property
    def tone(self) -> str:
        return LOOKS[self.state][0]

    @property
    def icon(self) -> str:
        return LOOKS[self.state][1]


@dataclass(frozen=True)
class Grid:
    surfaces: list[str]
    rows: list[tuple[str, list[Cell]]]

    @property
    def reasons(self) -> list[Verdict]:
        """Each once: what restricts, or else what allows."""
        cells = [cell for _, row in self.rows for cell in row]
        restricted = [cell for cell in cells if cell.state in (OFF, RECALL_ONLY)]
        shown = restricted or [cell for cell in cells if cell.state == ON]
        return list(dict.fromkeys(cell.verdict for cell in shown))


def grid(
    standing: Standing,
    rights: Collection[str],
    surfaces: Sequence[Surface] = tuple(Surface),
    reword: Callable[[Verdict], Verdict] = lambda verdict: verdict,
) -> Grid:
    """`rights` are the user's on the standing's repository. Without one, facts are left out."""

    def cell(kind: Kind, surface: Surface) -> Cell:
        asked = replace(standing, surface=surface.value)
        for write, state in ((False, OFF), (True, RECALL_ONLY)):
            verdict = checker.verdict_on(asked, rights, kind.value, write=write)
            if not verdict.allowed:
                return Cell(NEVER if verdict.level == "surface" else state, reword(verdict))
        return Cell(ON, reword(verdict))

    kinds = [kind for kind in Kind if standing.repository or kind != Kind.FACTS]
    return Grid(
        [str(surface.label) for surface in surfaces],
        [(str(kind.label), [cell(kind, surface) for surface in surfaces]) for kind in kinds],
    )


def readable_policies(actor: Actor, repository: Repository | None = None) -> set[str]:
    """The pages named by verdicts that the viewer may open. Others are not worth a link."""
    tenants = (
        *roles.enterprises_with(actor.user, Right.READ_POLICY),
        *roles.organizations_with(actor.user, Right.READ_POLICY),
    )
    urls = {tenant.policy_url for tenant in tenants}
    if repository:
        held = access.rights(actor, repository)
        pages = {"/policy": Right.READ_POLICY, "/members": Right.MANAGE_MEMBERS}
        base = absolute(repository.get_absolute_url())
        urls |= {base + suffix for suffix, right in pages.items() if right in held}
    return urls
