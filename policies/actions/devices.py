"""Signing in a terminal by a code that its user approves in the browser, after RFC 8628."""

import re
import secrets
import unicodedata
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from audit.chain import audited
from policies import keys
from policies.actions import tokens
from policies.actors import Actor
from policies.deciding import action
from policies.errors import Invalid, TooMany
from policies.models import DeviceCode, Token
from policies.validation import save_valid

LIFETIME = timedelta(minutes=15)
POLL_SECONDS = 2
# Anyone may ask for a code, so the table is bounded, and one address cannot take all of it.
MAX_OPEN = 5_000
MAX_OPEN_AN_ADDRESS = 50
# No vowels, so no words; no digits, so nothing to mistake for a letter.
LETTERS = "BCDFGHJKLMNPQRSTVWXZ"


@dataclass(frozen=True)
class Codes:
    """The terminal keeps `device_code` to itself, and shows `user_code`."""

    device_code: str
    user_code: str


def request_codes(*, name: str, surface: str, address: str) -> Codes:
    letters = "".join(secrets.choice(LETTERS) for _ in range(8))
    codes = Codes(keys.new_key(), normalize_user_code(letters))
    pending = DeviceCode(
        device_digest=keys.digest(codes.device_code),
        user_digest=_user_digest(codes.user_code),
        # A line break or a change of direction could disguise the page that shows it.
        name="".join(letter if letter.isprintable() else " " for letter in name),
        address=address[:64],
        surface=surface,
        expires_at=timezone.now() + LIFETIME,
    )
    # Checked without the lock, so that a refusal costs none. Requests that race may all pass.
    _require_room(pending.address)
    delete_expired()
    save_valid(pending)
    return codes


def delete_expired() -> int:
    return DeviceCode.objects.filter(expires_at__lte=timezone.now()).delete()[0]


def normalize_user_code(typed: str) -> str:
    """A user code as the terminal shows it, however it was typed or pasted."""
    letters = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", typed).upper())
    return f"{letters[:4]}-{letters[4:]}"


def get_pending(user_code: str) -> DeviceCode:
    if pending := _unexpired().filter(user_digest=_user_digest(user_code), answer="").first():
        return pending
    raise Invalid(
        "No terminal is waiting with that code. Check it, or run `memoryportal login` again.",
        field="code",
    )


@action
def answer(*, actor: Actor, user_code: str, approve: bool) -> DeviceCode:
    """Approve or deny a code. The token and its audit event are made at the next poll."""
    actor.require_person()
    with audited():
        pending = get_pending(user_code)
        pending.answer = DeviceCode.Answer.APPROVED if approve else DeviceCode.Answer.DENIED
        pending.answered_by = actor.user
        pending.save()
    return pending


def exchange_for_token(*, device_code: str) -> tuple[Token, str]:
    """Exchange an approved device code for a token and its key. It works once."""
    found = (
        _unexpired().select_related("answered_by").filter(device_digest=keys.digest(device_code))
    )
    pending = found.first()
    if pending is None:
        raise _expired()
    user = pending.answered_by
    if user is None:
        raise Invalid("Approve the code in the browser first.", code="authorization_pending")
    if pending.answer != DeviceCode.Answer.APPROVED or not user.is_active:
        raise Invalid("The sign-in was denied in the browser.", code="access_denied")
    with audited():
        if not found.delete()[0]:
            raise _expired()
        return tokens.create_token(
            actor=Actor(user), user=user, surface=pending.surface, name=pending.name
        )


def _unexpired() -> QuerySet[DeviceCode]:
    return DeviceCode.objects.filter(expires_at__gt=timezone.now())


def _user_digest(user_code: str) -> str:
    # Keyed, since eight letters are few enough to try them all.
    return salted_hmac(
        "memoryportal.user-code", normalize_user_code(user_code), algorithm="sha256"
    ).hexdigest()


def _require_room(address: str) -> None:
    codes = _unexpired()
    if codes.filter(address=address).count() >= MAX_OPEN_AN_ADDRESS or codes.count() >= MAX_OPEN:
        raise TooMany(
            "Too many sign-ins are waiting. Try again in a few minutes, or create a token in "
            "the browser and paste it.",
            code="too_many_codes",
        )


def _expired() -> Invalid:
    detail = "The code has expired or was used. Run `memoryportal login` again."
    return Invalid(detail, code="expired_token")
