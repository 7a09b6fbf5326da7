import time

from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.contrib.auth import get_user

NEW_PASSWORD = {"password1": "a long walk by the sea", "password2": "a long walk by the sea"}


def who(client):
    return get_user(client).get_username()


def code_for(secret, steps_ahead=0):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30 + steps_ahead))


def sign_in(client, name, password):
    return client.post("/accounts/login/", {"login": name, "password": password})
