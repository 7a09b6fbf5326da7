"""Single sign-on with OpenID Connect: find or create the account, and update its teams."""

import logging
from typing import Any

from allauth.account.authentication import get_authentication_records
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.decorators import rate_limit
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialAccount, SocialLogin
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect import views as openid_connect
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from audit.chain import audited
from memoryportal.accounts.claims import Claims
from memoryportal.accounts.scim import actions as scim
from policies import keys
from policies.actions import accounts, teams
from policies.errors import Refusal
from policies.models import User

logger = logging.getLogger(__name__)

MAX_START_CHARACTERS = 8_000
SECONDS_TO_SIGN_ON = 900


class SignOnAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: Any) -> Any:
        """The last hook before allauth looks the identity up, which it does by `uid` alone."""
        sociallogin.account.uid = _uid(sociallogin.account)
        return super().populate_user(request, sociallogin, data)

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        # These two sign nobody in. allauth takes every other value for a sign-in.
        if sociallogin.state.get("process") in ("connect", "redirect"):
            return
        try:
            if not sociallogin.is_existing:
                _connect_account(request, sociallogin)
            groups = Claims(sociallogin.account.extra_data).groups
            if sociallogin.user.is_active and groups is not None:
                groups = list(scim.groups_at_sign_in(sociallogin.user, groups))
                teams.sync_claimed_teams(user=sociallogin.user, claims=groups)
        except Refusal as refusal:
            raise ImmediateHttpResponse(_failed(request, refusal.detail, refusal.status)) from None

    def on_authentication_error(self, request: HttpRequest, provider: Any, **cause: Any) -> None:
        if error := cause.get("exception"):
            logger.error("Single sign-on failed.", exc_info=error)

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: Any) -> str:
        return reverse("mfa_index")


@rate_limit(action="login")  # type: ignore[untyped-decorator]
def start(request: HttpRequest, provider_id: str) -> HttpResponse:
    """Send the browser to the provider. Anyone may ask, so what this stores is small and brief."""
    if len(request.GET.urlencode() + request.POST.urlencode()) > MAX_START_CHARACTERS:
        return _failed(request, "The address to return to is too long. Open the portal anew.", 400)
    try:
        response: HttpResponse = openid_connect.login(request, provider_id)
    except OSError:
        logger.exception("The identity provider does not answer.")
        detail = (
            "The identity provider does not answer. Try again; if it goes on, ask whoever runs the "
            "portal to check MEMORYPORTAL_OIDC_ISSUER."
        )
        return _failed(request, detail, 503)
    if response.has_header("Location") and not request.user.is_authenticated:
        request.session.clear_expired()
        request.session.set_expiry(SECONDS_TO_SIGN_ON)
    return response


def extend_session(request: HttpRequest, **sent: Any) -> None:
    """Give a session its whole life, once the sign-on that `start` began has succeeded."""
    request.session.set_expiry(None)


def is_connected(user: User) -> bool:
    identities = SocialAccount.objects.filter(user=user, provider=settings.OIDC_PROVIDER_ID)
    return bool(settings.OIDC_ISSUER and identities.exists())


def backdate_sign_in(request: HttpRequest, user: User, method: str, **sent: Any) -> None:
    """Date a sign-on by `auth_time`, so that only a proven sign-in at the provider is recent."""
    if method != "socialaccount":
        return
    identity = SocialAccount.objects.get(provider=sent["provider"], uid=sent["uid"])
    record = get_authentication_records(request, user)[-1]
    record["at"] = min(record["at"], Claims(identity.extra_data).proved_at)


def _uid(identity: SocialAccount) -> str:
    """The subject, with a digest of the issuer if another issuer has used that subject."""
    claims, subject = Claims(identity.extra_data), str(identity.uid)
    if not claims.agree:
        detail = "The provider's answers name two different people. Tell whoever runs it."
        raise OAuth2Error(detail)
    known = SocialAccount.objects.filter(provider=identity.provider, uid=subject).first()
    if known is None or Claims(known.extra_data).issuer == claims.issuer:
        return subject
    return keys.digest(f"{claims.issuer} {subject}")


def _connect_account(request: HttpRequest, login: SocialLogin) -> None:
    claims = Claims(login.account.extra_data)
    addresses = claims.verified_addresses
    with audited():
        known = [one for one in addresses if User.objects.filter(email__iexact=one).exists()]
        user = scim.user_for_sign_on(
            ids=[claims.text("sub"), claims.text("oid")],
            names=[claims.text("preferred_username"), *addresses],
        ) or accounts.user_for_sign_on(
            name=claims.name, verified_email=next(iter(known + addresses), "")
        )
        login.connect(request, user)


def _failed(request: HttpRequest, detail: str, status: int) -> HttpResponse:
    template = "socialaccount/authentication_error.html"
    return render(request, template, {"detail": detail}, status=status)
