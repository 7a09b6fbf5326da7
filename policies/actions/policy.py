"""Changing policy, at any of the four levels."""

from collections.abc import Mapping
from typing import Any

from audit.chain import audited
from policies import access, roles
from policies.actors import Actor
from policies.errors import Forbidden
from policies.events import log_event
from policies.models import Enterprise, Level, Organization, User
from policies.policy_fields import apply_policy, read_policy
from policies.validation import save_valid
from policies.vocabulary import Mode, Right

OPENNESS = [Mode.DISABLED, Mode.READ_ONLY, Mode.ENABLED]

Values = dict[str, Any]


def update_policy(*, actor: Actor, level: Level, changes: Mapping[str, Any]) -> None:
    access.require(actor, level, Right.SET_POLICY)
    with audited():
        old, new = _save(level, changes)
        if not new:
            return
        if isinstance(level, Organization):
            _refuse_if_locked(level, new)
            roles.derive_memory_grants([level])
        elif isinstance(level, Enterprise):
            roles.derive_memory_grants(level.organizations.all())
        log_event(actor, "policy.update", at=level, old=old, new=new)


def update_user_policy(*, actor: Actor, changes: Mapping[str, Any]) -> None:
    """Only the user changes this. Switching it on lifts their own opt-out and nothing else."""
    actor.require_person()
    user = actor.user
    with audited():
        old, new = _save(user, changes)
        seats = roles.seats(user)
        if "memory" in new:
            roles.derive_memory_grants(roles.organizations_with(user, Right.SEE))
            was, now = old.pop("memory"), new.pop("memory")
            action = "user.opt_in" if OPENNESS.index(now) > OPENNESS.index(was) else "user.opt_out"
            log_event(
                actor, action, user=user, also=seats, old={"memory": was}, new={"memory": now}
            )
        if new:
            log_event(actor, "policy.update", user=user, also=seats, old=old, new=new)


def _save(holder: Level | User, changes: Mapping[str, Any]) -> tuple[Values, Values]:
    """The old and the new values of the settings that changed."""
    holder.refresh_from_db()
    before = read_policy(holder)
    apply_policy(holder, changes)
    new = {field: value for field, value in read_policy(holder).items() if value != before[field]}
    if new:
        save_valid(holder)
    return {field: before[field] for field in new}, new


def _refuse_if_locked(organization: Organization, new: Values) -> None:
    enterprise = organization.enterprise
    if enterprise and "memory" in new and enterprise.memory not in (Mode.DELEGATE, new["memory"]):
        raise Forbidden(
            f"The enterprise {enterprise} has locked memory to {enterprise.memory}. "
            "An owner of the enterprise can delegate the choice.",
            code="policy_locked",
            level="enterprise",
            fix_url=enterprise.policy_url,
        )
