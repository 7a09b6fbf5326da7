"""The limit on a token's requests in each minute of the clock.

The count is in the token's row, which every request reads anyway. A process adds its share in
steps, so with several processes each may let up to one step too many through.
"""

import threading
import time

from django.conf import settings
from django.db.models import Case, F, Value, When

from policies.errors import TooMany
from policies.models import Token

STEPS = 100

_counting = threading.Lock()
_minute = 0
# This process's requests in that minute which the database does not have yet, by token.
_unsaved: dict[str, int] = {}


def count_request(token: Token) -> None:
    global _minute
    limit = settings.RATE_LIMIT
    minute, second = divmod(int(time.time()), 60)
    saved = token.requests if token.requests_minute == minute else 0
    with _counting:
        if minute != _minute:
            _minute = minute
            _unsaved.clear()
        unsaved = _unsaved.get(token.digest, 0) + 1
        if saved + unsaved > limit:
            raise TooMany(
                f"A token may make {limit:,} requests a minute. Try again in {60 - second} s.",
                retry_after=60 - second,
            )
        is_due = unsaved >= limit // STEPS
        _unsaved[token.digest] = 0 if is_due else unsaved
    if is_due:
        so_far = Case(When(requests_minute=minute, then=F("requests")), default=Value(0))
        Token.objects.filter(pk=token.pk).update(requests=so_far + unsaved, requests_minute=minute)
