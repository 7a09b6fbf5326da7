from allauth.mfa.utils import is_mfa_enabled
from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect

from audit.requests import Handler

# Path prefixes: the API, and the pages needed to set up an authenticator or to sign out.
OPEN_WITHOUT_TOTP = (
    "/api/",
    "/healthz",
    "/accounts/2fa/totp/activate/",
    "/accounts/2fa/reauthenticate/",
    "/accounts/2fa/webauthn/reauthenticate/",
    "/accounts/logout/",
    "/accounts/oidc/",
    "/accounts/reauthenticate/",
)
FACTOR_PAGES = ("/accounts/2fa/totp/", "/accounts/2fa/webauthn/", "/accounts/2fa/recovery-codes/")


def require_sign_in_for_factors(get_response: Handler) -> Handler:
    """On these pages allauth would keep a stranger's whole request in a new session."""

    def handle(request: HttpRequest) -> HttpResponseBase:
        if request.path.startswith(FACTOR_PAGES) and not request.user.is_authenticated:
            return redirect_to_login(request.get_full_path())
        return get_response(request)

    return handle


def require_totp(get_response: Handler) -> Handler:
    if not settings.REQUIRE_TOTP:
        raise MiddlewareNotUsed

    def handle(request: HttpRequest) -> HttpResponseBase:
        if request.path.startswith(OPEN_WITHOUT_TOTP) or not request.user.is_authenticated:
            return get_response(request)
        if is_mfa_enabled(request.user, ["totp"]):
            return get_response(request)
        return redirect("mfa_activate_totp")

    return handle
