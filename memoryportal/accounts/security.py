"""Settings > Sign-in: the user's password, second factors and single sign-on."""

from typing import Any

from allauth.account.authentication import get_authentication_records
from allauth.mfa.models import Authenticator

from memoryportal.accounts.sign_on import is_connected
from policies.errors import NotFound
from policies.views.base import Page


class Security(Page):
    template_name = "accounts/security.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        user = self.actor.user
        factors = {factor.type: factor.wrap() for factor in Authenticator.objects.filter(user=user)}
        context["passkeys"] = Authenticator.objects.filter(user=user, type="webauthn")
        return super().get_context_data(factors=factors, is_connected=is_connected(user), **context)


class SignOnAgain(Page):
    template_name = "accounts/sign_on_again.html"

    def prepare(self) -> None:
        if not is_connected(self.actor.user):
            raise NotFound("Your account does not use single sign-on.")

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        records = get_authentication_records(self.request, self.actor.user)
        return super().get_context_data(is_undated=any(not one["at"] for one in records), **context)
