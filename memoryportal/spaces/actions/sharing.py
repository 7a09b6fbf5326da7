"""Grants and removes roles on a space."""

from audit.chain import audited
from memoryportal.spaces import access, roles
from memoryportal.spaces.actions.spaces import log_space
from memoryportal.spaces.models import Space, SpaceRight, SpaceRole
from memoryportal.spaces.roles import Grantee
from policies.access import get_team, get_user
from policies.actions.members import require_membership
from policies.actors import Actor
from policies.deciding import action
from policies.errors import Conflict, Invalid, NotFound
from policies.models import Organization, Team, User


def get_grantee(space: Space, type: str, name: str = "") -> Grantee:
    """Look up whom to share with. `type` is "user", "team", or "organization" for all members."""
    if type == "user":
        return get_user(name)
    if space.organization is None:
        raise Invalid("A person's own space is shared with people, one by one. Name a user.")
    return get_team(space.organization, name) if type == "team" else space.organization


@action
def share_space(*, actor: Actor, space: Space, holder: Grantee, role: str) -> None:
    with audited():
        space = access.get_space(actor, space.pk, SpaceRight.MANAGE)
        if role not in roles.ROLES:
            raise Invalid(f"role: choose one of {', '.join(roles.ROLES)}.", field="role")
        _require_inside(space, holder)
        _change_role(actor, space, holder, role)


@action
def unshare_space(*, actor: Actor, space: Space, holder: Grantee) -> None:
    """Remove a role. That needs an admin, unless people remove their own."""
    is_leaving = holder == actor.user and not actor.is_agent
    right = SpaceRight.READ if is_leaving else SpaceRight.MANAGE
    with audited():
        space = access.get_space(actor, space.pk, right)
        if roles.role_of(holder, space) is None:
            raise NotFound(f"No role on this space was given to {holder} directly.")
        _change_role(actor, space, holder, None)


def _require_inside(space: Space, holder: Grantee) -> None:
    if isinstance(holder, User):
        if space.organization:
            require_membership(holder, space.organization)
    elif (holder.organization if isinstance(holder, Team) else holder) != space.organization:
        raise Invalid("A space is shared only within the organization that owns it.")


def _change_role(actor: Actor, space: Space, holder: Grantee, role: str | None) -> None:
    old = roles.role_of(holder, space)
    if old == role:
        return
    if holder == space.user:
        raise Conflict(f"{holder} owns this space, and stays its admin.", code="last_admin")
    roles.set_role(holder, space, role)
    user = holder if isinstance(holder, User) else None
    if user and old == SpaceRole.ADMIN and not roles.has_named_admin(space):
        detail = f"{user} is the last admin of this space. Make another person an admin first."
        raise Conflict(detail, code="last_admin")
    whom = {"team": holder.name} if isinstance(holder, Team) else {}
    if isinstance(holder, Organization):
        whom["members_of"] = holder.slug
    action = "space.share" if role else "space.unshare"
    log_space(actor, action, space, user, old={"role": old}, new={"role": role}, **whom)
