"""Authenticates the bearer token of a REST or MCP request, and gives its actor."""

import re
from collections.abc import Mapping
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from policies import keys, oauth_grants, throttle
from policies.actions.tokens import KEY_PREFIX, renew_token
from policies.actors import Actor
from policies.errors import Unauthenticated
from policies.links import absolute
from policies.models import Token
from policies.models.accounts import find_token

AGENT_HEADER = "X-Memory-Agent"
SESSION_HEADER = "X-Memory-Session"
# Writing the time on every call would make each read a write.
LAST_USED_PRECISION = timedelta(minutes=5)


def authenticate(headers: Mapping[str, str], *, oauth: bool = False) -> Actor:
    """With `oauth`, which is for /mcp alone, an OAuth access token is taken too."""
    scheme, _, key = headers.get("Authorization", "").strip().partition(" ")
    if scheme.lower() != "bearer" or not key:
        raise _refusal("Send a token as `Authorization: Bearer TOKEN`.")
    key = key.strip()
    is_grant = oauth and not key.startswith(KEY_PREFIX)
    digest = oauth_grants.digest_for_access_token(key) if is_grant else keys.digest(key)
    found = find_token(digest=digest)
    if found is None or found.revoked_at or not found.user.is_active:
        raise _refusal("The token is unknown or was revoked.")
    if found.is_expired:
        raise _refusal(f"The token expired on {found.expires_at:%Y-%m-%d}.")
    throttle.count_request(found)
    now = timezone.now()
    agent, session = headers.get(AGENT_HEADER, ""), headers.get(SESSION_HEADER, "")
    actor = Actor(found.user, found, clean_label(agent, 40), clean_label(session, 100))
    if not found.last_used_at or now - found.last_used_at > LAST_USED_PRECISION:
        Token.objects.filter(pk=found.pk).update(last_used_at=now)
        renew_token(actor=actor)
    return actor


def clean_label(text: str, length: int) -> str:
    """A caller's name for itself or its session, reduced to what is safe to show anywhere."""
    return re.sub(r"[^\w.:@/-]+", "-", text.strip())[:length]


def _refusal(cause: str) -> Unauthenticated:
    tokens_url = absolute(reverse("settings-tokens"))
    return Unauthenticated(f"{cause} Create one at {tokens_url}, or run `memoryportal login`.")
