"""Creating, deactivating and reactivating accounts."""

from django.utils import timezone

from audit.chain import audited
from policies import roles
from policies.actors import SYSTEM, Actor, System, require_operator
from policies.errors import Conflict, Invalid
from policies.events import log_event
from policies.models import User
from policies.validation import save_valid
from policies.vocabulary import Right


def create_user(
    *,
    actor: Actor | System,
    username: str,
    email: str = "",
    password: str | None = None,
    operator: bool = False,
    bot: bool = False,
) -> User:
    require_operator(actor)
    if bot and (operator or password):
        raise Invalid("A bot cannot sign in or be an operator. Create a person's account for that.")
    user = User(username=username, email=email, is_superuser=operator, is_bot=bot)
    user.set_password(password)
    with audited():
        if User.objects.filter(username__iexact=username).exists():
            detail = f"The username {username} is taken. Choose another."
            raise Conflict(detail, code="name_taken", field="username")
        save_valid(user)
        log_event(actor, "user.create", user=user, operator=operator, bot=bot)
    return user


def create_first_operator(*, username: str, email: str, password: str) -> User:
    """What the first-run link does. It works once, since it needs a portal with no account."""
    with audited():
        if User.objects.exists():
            raise Conflict("The portal is set up already. Sign in instead.")
        return create_user(
            actor=SYSTEM, username=username, email=email, password=password, operator=True
        )


def set_active(*, actor: Actor | System, user: User, active: bool) -> None:
    """Deactivating ends the user's tokens and sign-ins for good; reactivating revives neither."""
    require_operator(actor)
    if isinstance(actor, Actor) and actor.user == user:
        raise Conflict("You cannot deactivate yourself. Ask another operator.")
    with audited():
        user.refresh_from_db()
        if user.is_active == active:
            return
        user.is_active = active
        if not active:
            user.sign_in_epoch += 1
            user.tokens.filter(revoked_at=None).update(revoked_at=timezone.now())
        user.save(update_fields=["is_active", "sign_in_epoch"])
        roles.derive_memory_grants(roles.organizations_with(user, Right.SEE))
        action = "user.reactivate" if active else "user.deactivate"
        log_event(actor, action, user=user, also=roles.seats(user))
