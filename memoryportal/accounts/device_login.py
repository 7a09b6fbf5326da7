"""The page on which a user approves or denies the code that `memoryportal login` shows."""

from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse

from memoryportal.accounts.powers import powers_of
from policies.actions import devices, tokens
from policies.views.base import Page, refusals_on


class CodeForm(forms.Form):
    code = forms.CharField(
        label="Code from your terminal",
        max_length=40,
        widget=forms.TextInput(
            {
                "class": "device-code",
                "placeholder": "XXXX-XXXX",
                "autocomplete": "off",
                "autocapitalize": "characters",
                "spellcheck": "false",
                "autofocus": True,
            }
        ),
    )


class DeviceApproval(Page):
    template_name = "accounts/device_login.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = CodeForm(request.GET if "code" in request.GET else None)
        if form.is_valid():
            with refusals_on(form):
                code = devices.normalize_user_code(form.cleaned_data["code"])
                asking = devices.get_pending(code)
                elsewhere = asking.address != request.META.get("REMOTE_ADDR", "")
                return self.show(
                    asking=asking,
                    code=code,
                    elsewhere=elsewhere,
                    days=tokens.DEFAULT_DAYS,
                    renews=settings.RENEW_TOKENS,
                    powers=powers_of(asking.surface),
                )
        return self.show(form=form)

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return self.submit(CodeForm(request.POST), self._answer)

    def _answer(self, code: str) -> HttpResponse:
        approve = self.request.POST.get("do") == "approve"
        return self.show(answered=devices.answer(actor=self.actor, user_code=code, approve=approve))
