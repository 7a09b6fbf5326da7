"""Reads what an OpenID provider says of a person, from the ID token and from userinfo."""

import time
from typing import Any

from django.conf import settings

CLOCK_SKEW_SECONDS = 300


class Claims:
    """Entra ID puts little in userinfo, and Okta little in the ID token, so both are read."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.id_token: dict[str, Any] = data.get("id_token", {})
        self.userinfo: dict[str, Any] = data.get("userinfo", {})
        self.all = self.id_token | {
            name: value for name, value in self.userinfo.items() if value not in (None, "")
        }

    def text(self, name: str) -> str:
        return str(self.all.get(name) or "")

    @property
    def issuer(self) -> str:
        return str(self.id_token.get("iss") or settings.OIDC_ISSUER).rstrip("/")

    @property
    def agree(self) -> bool:
        """Whether both sets are about one person."""
        return len({str(one.get("sub")) for one in (self.id_token, self.userinfo) if one}) == 1

    @property
    def proved_at(self) -> float:
        """When the person last signed in at the provider. 0 if it does not credibly say."""
        at = self.id_token.get("auth_time")
        return at if isinstance(at, int | float) and at < time.time() + CLOCK_SKEW_SECONDS else 0

    @property
    def name(self) -> str:
        return self.text("preferred_username") or self.text("email").partition("@")[0]

    @property
    def verified_addresses(self) -> list[str]:
        """The addresses that the provider vouches for. Entra ID says so with `xms_edov`."""
        found = [
            str(one.get("email") or self.text("email"))
            for one in (self.userinfo, self.id_token)
            if str(one.get("email_verified", one.get("xms_edov"))).lower() in ("true", "1")
        ]
        # In Entra ID a member's sign-in name is in a domain that the tenant has proved to own. A
        # guest's token names another provider in `idp`.
        tenant, issuer = self.id_token.get("tid"), self.id_token.get("iss")
        if tenant and "oid" in self.id_token and self.id_token.get("idp", issuer) == issuer:
            found.append(str(self.id_token.get("preferred_username", "")))
        return [address for address in found if "@" in address]

    @property
    def groups(self) -> list[str] | None:
        """None if the provider says that there were too many to send."""
        if settings.OIDC_GROUPS_CLAIM in self.all.get("_claim_names", {}):
            return None
        groups = self.all.get(settings.OIDC_GROUPS_CLAIM) or []
        return [str(group) for group in groups] if isinstance(groups, list) else [str(groups)]
