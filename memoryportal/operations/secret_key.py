"""Checks that all nodes share one secret key, which credentials, text keys and tasks need."""

from django.utils.crypto import salted_hmac

from audit.chain import audited
from memoryportal.operations.models import KeyMark
from policies.actors import SYSTEM
from policies.errors import Unavailable
from policies.events import log_event

MISMATCH = (
    "This node's secret key is not the one that the database was set up with. Give every node the "
    "same MEMORYPORTAL_SECRET_KEY: the first node's, or what its secret.key holds. If that key is "
    "lost for good, run `memoryportal manage acceptkey`."
)


def require_same_key() -> None:
    """Refuse if this node's key is not the database's. The first call records the key."""
    mark, _ = KeyMark.objects.get_or_create(pk=1, defaults={"fingerprint": fingerprint()})
    if mark.fingerprint != fingerprint():
        raise Unavailable(MISMATCH, code="wrong_secret_key")


def accept_key() -> bool:
    """Make this node's key the database's. False if it was already."""
    with audited():
        if KeyMark.objects.filter(fingerprint=fingerprint()).exists():
            return False
        KeyMark(pk=1, fingerprint=fingerprint()).save()
        log_event(SYSTEM, "site.accept_key")
    return True


def fingerprint() -> str:
    return salted_hmac("memoryportal.key-mark", "", algorithm="sha256").hexdigest()
