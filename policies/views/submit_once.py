"""A form that is sent twice, by a double click or a reload, acts once.

`{% csrf_token %}` is replaced here by a tag that also gives each form a random id. The middleware
runs the first request with that id and content. A repeat waits for it, and gets the same response.
A download is not kept, so a repeat makes it again, under the first one's audit events.
A request without an id, as from a script, always runs.

A response may hold a new token or a session cookie. It is encrypted under a key that is derived
from the request and stored nowhere, so only a repeat from the same browser can read it.
"""

import base64
import hashlib
import json
import secrets
import threading
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs, urlsplit

from cryptography.fernet import Fernet
from django import template
from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.core.cache import caches
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import render
from django.template.defaulttags import CsrfTokenNode
from django.utils.crypto import salted_hmac
from django.utils.html import format_html

from audit.chain import already_recorded, checkpoint
from audit.models import Event
from audit.requests import Handler, current_request_id
from policies.forms.rendering import FORM_ID

RUNNING = "running"
# After this long, the process that ran the first request is taken to have died.
RUNNING_SECONDS = 900
WAIT_SECONDS = 30
# Each waiting repeat holds a thread, so only a few in a process may wait for longer than this.
BRIEF_WAIT_SECONDS = 2
_long_waits = threading.BoundedSemaphore(4)
# A later repeat is only told that the form was sent, and sees no secret again.
REPLAY_SECONDS = 60

register = template.Library()


@register.simple_tag(takes_context=True)
def csrf_token(context: template.Context) -> str:
    token, form_id = CsrfTokenNode().render(context), secrets.token_urlsafe(16)
    return format_html('{}<input type="hidden" name="{}" value="{}">', token, FORM_ID, form_id)


def submit_once(get_response: Handler) -> Handler:
    """It stands above the middleware that sets cookies, since a browser drops the first answer."""

    def handle(request: HttpRequest) -> HttpResponseBase:
        is_form = request.method == "POST" and not request.path.startswith("/api/")
        if not is_form or not request.POST.get(FORM_ID) or _cannot_act(request):
            return get_response(request)
        content = _content(request)
        submission = Submission(content, request.COOKIES)
        try:
            answer = _first_answer(submission)
        except TimeoutError:
            return render(request, "components/sent_before.html", {"running": True}, status=409)
        if answer and "events" in answer:
            with already_recorded(answer["events"]):
                return get_response(request)
        if answer:
            return _replay(request, answer)
        last_event = checkpoint().size
        response = get_response(request)
        events = Event.objects.filter(pk__gt=last_event, request_id=current_request_id())
        if response.has_header("Content-Disposition"):
            submission.save_download(list(events.values_list("pk", flat=True)))
        elif isinstance(response, HttpResponse) and (
            (request.user.is_authenticated and _moves_on(response)) or events.exists()
        ):
            submission.save(response)
            if {settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME} & response.cookies.keys():
                # Signing in changes both, and the repeat may come with the old or the new ones.
                changed = {name: cookie.value for name, cookie in response.cookies.items()}
                Submission(content, request.COOKIES | changed).save(response)
        else:
            # A preview, a form with errors, or a stranger's redirect is safe to run again.
            submission.release()
        return response

    return handle


class Submission:
    """One form's content, as sent by one browser, and the stored answer to it."""

    def __init__(self, content: str, cookies: Mapping[str, str]) -> None:
        names = (settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME)
        identity = json.dumps([content, *(cookies.get(name, "") for name in names)])
        secret = salted_hmac(__name__, identity, algorithm="sha256").digest()
        self._cache = caches["submissions"]
        self._key = hashlib.sha256(secret).hexdigest()
        self._cipher = Fernet(base64.urlsafe_b64encode(secret))

    def claim(self) -> bool:
        """True for only one of the requests that send it, in any process."""
        return self._cache.add(self._key, RUNNING, RUNNING_SECONDS)

    def release(self) -> None:
        self._cache.delete(self._key)

    def save(self, response: HttpResponse) -> None:
        answer = {
            "time": time.time(),
            "status": response.status_code,
            "headers": dict(response.headers),
            "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
            "content": response.content.decode(),
        }
        self._store(answer, settings.SESSION_COOKIE_AGE)

    def save_download(self, event_ids: list[int]) -> None:
        self._store({"events": event_ids}, REPLAY_SECONDS)

    def answer(self) -> dict[str, Any] | None:
        sealed = self._cache.get(self._key, RUNNING)
        return None if sealed == RUNNING else dict(json.loads(self._cipher.decrypt(sealed)))

    def _store(self, answer: Mapping[str, object], seconds: int) -> None:
        self._cache.set(self._key, self._cipher.encrypt(json.dumps(answer).encode()), seconds)


def _first_answer(submission: Submission) -> dict[str, Any] | None:
    """Wait for the first request's answer. None if this is the first. Raises TimeoutError."""
    started, may_wait_long = time.monotonic(), False
    try:
        while not submission.claim():
            if answer := submission.answer():
                return answer
            if (waited := time.monotonic() - started) > BRIEF_WAIT_SECONDS:
                may_wait_long = may_wait_long or _long_waits.acquire(blocking=False)
                if not may_wait_long or waited > WAIT_SECONDS:
                    raise TimeoutError
            time.sleep(0.1)
        return None
    finally:
        if may_wait_long:
            _long_waits.release()


def _cannot_act(request: HttpRequest) -> bool:
    """Whether a stranger sent a form that needs a sign-in. It is then not worth a write."""
    session = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    return not request.path.startswith(settings.SIGN_IN_PATHS) and SESSION_KEY not in session


def _content(request: HttpRequest) -> str:
    fields = sorted(pair for pair in request.POST.lists() if pair[0] != "csrfmiddlewaretoken")
    files = []
    for _, uploads in request.FILES.lists():
        for upload in uploads:
            files.append([upload.name, hashlib.file_digest(upload, "sha256").hexdigest()])
            upload.seek(0)
    return json.dumps([request.get_full_path(), fields, files])


def _moves_on(response: HttpResponse) -> bool:
    """Whether it is a redirect. One with `next` only asks the user to sign in first."""
    to = response.get("Location", "")
    return bool(to) and "next" not in parse_qs(urlsplit(to).query)


def _replay(request: HttpRequest, answer: dict[str, Any]) -> HttpResponse:
    if time.time() - answer["time"] > REPLAY_SECONDS:
        context = {"next": answer["headers"].get("Location") or request.get_full_path()}
        return render(request, "components/sent_before.html", context, status=409)
    to = answer["headers"].get("Location")
    response = HttpResponseRedirect(to) if to else HttpResponse()
    response.status_code, response.content = answer["status"], answer["content"]
    for name, value in answer["headers"].items():
        response[name] = value
    for cookie in answer["cookies"]:
        response.cookies.load(cookie)
    return response
