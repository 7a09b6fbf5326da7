"""What an agent would be told, by role and policy together: one's own, or someone else's."""

from dataclasses import replace

from policies import access, roles
from policies.actors import Actor
from policies.links import absolute
from policies.models import Repository, User
from policies.resolve import Verdict
from policies.standing import Standing
from policies.vocabulary import Kind, Right


def verdicts(standing: Standing, *, write: bool) -> dict[str, Verdict]:
    """For each kind, whether it can be recalled or, with `write`, stored."""
    found = {kind: standing.verdict(kind, write=write) for kind in Kind.values}
    if not (repository := standing.repository):
        return found
    held = roles.rights(standing.user, repository)
    if Right.READ_FACTS not in held:
        return dict.fromkeys(found, _lacks_role(standing.user, repository, "read"))
    if write and found[Kind.FACTS].allowed and Right.WRITE_FACTS not in held:
        found[Kind.FACTS.value] = _lacks_role(standing.user, repository, "write")
    return found


def check_access(
    *, actor: Actor, repository: Repository, user: User, surface: str, write: bool
) -> dict[str, Verdict]:
    """The verdicts of `user`, in the words that they would read, less their other organizations."""
    access.require(actor, repository, Right.READ_POLICY)
    found = verdicts(Standing.of(Actor(user), repository, surface=surface), write=write)
    if user == actor.user:
        return found
    return {kind: _discreet(verdict, repository) for kind, verdict in found.items()}


def _lacks_role(user: User, repository: Repository, role: str) -> Verdict:
    detail = f"{user} needs the {role} role on {repository}. An admin can give it."
    if not user.is_active:
        detail = f"{user} is deactivated. An operator can reactivate the account."
    members_url = absolute(f"{repository.get_absolute_url()}/members")
    return Verdict(False, "forbidden", "repository", detail, members_url)


def _discreet(verdict: Verdict, repository: Repository) -> Verdict:
    if verdict.code == "billing_entity_required":
        return replace(verdict, detail="They have not chosen a billing entity in their settings.")
    here = tuple(absolute(f"{level.get_absolute_url()}/") for level in repository.lineage)
    if verdict.level in ("user", "surface") or verdict.fix_url.startswith(here):
        return verdict
    detail = f"A policy outside {repository.organization} decides. Their settings page says which."
    return replace(verdict, level="user", detail=detail, fix_url=absolute("/settings/memory"))
