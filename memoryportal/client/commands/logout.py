"""Revoke the saved token at its portal, and remove it from this machine."""

from argparse import Namespace
from contextlib import suppress

from memoryportal.client.commands import CommandResult
from memoryportal.client.credentials import Login, login_file, saved_login
from memoryportal.client.http import Connection
from memoryportal.client.terminal import warn
from policies.errors import Refusal, Unauthenticated


def run(options: Namespace) -> CommandResult:
    login = None
    with suppress(Refusal):
        login = saved_login()
    revoked = login is not None and _revoke(login)
    login_file().unlink(missing_ok=True)
    line = f"Logged out of {login.url}." if login else "No login was saved."
    return CommandResult({"url": login and login.url, "revoked": revoked}, [line])


def _revoke(login: Login) -> bool:
    try:
        with suppress(Unauthenticated):
            Connection(login, timeout=10).delete("/user/tokens/current")
    except Refusal as refusal:
        warn(f"{refusal.detail} The token is still valid: revoke it at {login.url}/settings/tokens")
        return False
    return True
