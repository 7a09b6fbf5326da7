"""What an agent calls: discovery, registration, and getting and revoking access tokens."""

from allauth.idp.oidc import views as provider
from allauth.idp.oidc.internal.oauthlib.utils import get_validator_context
from allauth.idp.oidc.models import Token as Credential
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt

from memoryportal.accounts.oauth.adapter import GRANT_TYPES
from policies import oauth_grants
from policies.actions import tokens
from policies.actors import Actor
from policies.links import absolute
from policies.models import Token


def resource_metadata(request: HttpRequest) -> HttpResponse:
    """RFC 9728."""
    return JsonResponse(
        {
            "resource": oauth_grants.resource(),
            "resource_name": "Memory Portal",
            "authorization_servers": [settings.PUBLIC_URL],
            "scopes_supported": [oauth_grants.SCOPE],
            "bearer_methods_supported": ["header"],
        }
    )


def server_metadata(request: HttpRequest) -> HttpResponse:
    """RFC 8414. allauth's own document also lists flows that the portal does not offer."""
    names = ["authorization", "token", "revocation"]
    if settings.OAUTH_REGISTRATION:
        names.append("registration")
    methods = ["none", "client_secret_basic", "client_secret_post"]
    return JsonResponse(
        {
            "issuer": settings.PUBLIC_URL,
            **{f"{name}_endpoint": absolute(reverse(f"oauth-{name}")) for name in names},
            "scopes_supported": [oauth_grants.SCOPE],
            "response_types_supported": ["code"],
            "grant_types_supported": GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": methods,
            "revocation_endpoint_auth_methods_supported": methods,
        }
    )


@csrf_exempt
def register(request: HttpRequest) -> HttpResponse:
    _require_post(request)
    if not settings.OAUTH_REGISTRATION:
        return _error("access_denied", "The operator has switched registration off.", 403)
    response: HttpResponse = provider.client_registration(request)
    return response


@csrf_exempt
def token(request: HttpRequest) -> HttpResponse:
    _require_post(request)
    if request.POST.get("grant_type") not in GRANT_TYPES:
        return _error("unsupported_grant_type", f"Use {' or '.join(GRANT_TYPES)}.")
    Credential.objects.expired().delete()
    with transaction.atomic():
        try:
            response: HttpResponse = provider.token(request)
        except ValidationError as error:
            return _error("invalid_target", error.messages[0])
        if response.status_code == 200 and not _live_token(get_validator_context().grant_id):
            transaction.set_rollback(True)
            return _error("invalid_grant", "The grant was revoked or has expired. Sign in again.")
    return response


@csrf_exempt
def revoke(request: HttpRequest) -> HttpResponse:
    """Revoking either of a grant's tokens ends the whole grant."""
    _require_post(request)
    named = Credential.objects.by_value(request.POST.get("token", ""))
    credential = named.first()
    response: HttpResponse = provider.revoke(request)
    if credential and not named.exists() and (ended := _live_token(credential.get_grant_id())):
        tokens.revoke_token(actor=Actor(ended.user, ended), token=ended)
    return response


def _live_token(grant_id: str | None) -> Token | None:
    found = Token.objects.filter(digest=oauth_grants.digest_of(grant_id), revoked_at=None).first()
    return found if found and not found.is_expired else None


def _require_post(request: HttpRequest) -> None:
    if request.method != "POST":
        raise Http404


def _error(code: str, description: str, status: int = 400) -> HttpResponse:
    return JsonResponse({"error": code, "error_description": description}, status=status)
