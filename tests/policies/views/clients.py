from html import unescape

from allauth.account.internal.flows.login import record_authentication
from django.http import HttpRequest
from django.test import Client
from django.utils.html import strip_tags


def signed_in(user, *, recently=True):
    """A test client with the user's session. `recently` is what RecentSignIn asks for."""
    client = Client()
    client.force_login(user)
    if recently:
        request = HttpRequest()
        request.session = client.session
        record_authentication(request, user, "password")
        request.session.save()
    return client


def words(response):
    """What a page says, without its markup."""
    return " ".join(unescape(strip_tags(response.content.decode())).split())
