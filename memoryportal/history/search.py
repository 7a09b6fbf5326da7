"""Finding sessions that have every word of a query, through an index of their terms."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from hashlib import blake2b
from itertools import islice

from django.db.models import Exists, OuterRef, QuerySet

from facts.ranking.terms import terms
from memoryportal.history import limits
from memoryportal.history.models import Session, Term
from policies.models import User

MAX_NEEDS = 32
# Up to this many sessions with a term are fetched and sorted. Past it, walking the history from
# its newest end fills a page sooner.
FEW = 300
_IDENTIFIER = re.compile(r"\W*\w+(?:(?:[.-]|::)\w+)*\W*", re.ASCII)


def digests_of(user: User, texts: Iterable[str]) -> list[int]:
    found = dict.fromkeys(terms("\n".join(texts)))
    return [_digest(user, term) for term in islice(found, limits.INDEXED_TERMS)]


def index(session: Session, lasting: Iterable[int]) -> None:
    """Add terms for good, and renew those of the plan and the artifacts' names."""
    session.terms.filter(is_passing=True).delete()
    passing = digests_of(session.user, [*session.artifacts, session.plan])
    for digests, is_passing in ((lasting, False), (passing, True)):
        rows = (Term(session=session, digest=one, is_passing=is_passing) for one in digests)
        Term.objects.bulk_create(rows, batch_size=2_000, ignore_conflicts=True)


def matching(sessions: QuerySet[Session], user: User, query: str) -> QuerySet[Session]:
    if not query.strip():
        return sessions
    needs = islice(dict.fromkeys(_needs(query)), MAX_NEEDS)
    postings = [Term.objects.filter(digest__in=[_digest(user, t) for t in one]) for one in needs]
    if not postings:
        return sessions.none()
    for having in postings:
        if len(few := list(having.values_list("session", flat=True)[: FEW + 1])) <= FEW:
            sessions = sessions.filter(pk__in=few)
        else:
            sessions = sessions.filter(Exists(having.filter(session=OuterRef("pk"))))
    return sessions


def during(
    sessions: QuerySet[Session], since: datetime | None, until: datetime | None = None
) -> QuerySet[Session]:
    """Those whose span, from their start to their latest checkpoint, meets the period."""
    sessions = sessions.filter(updated_at__gte=since) if since else sessions
    return sessions.filter(created_at__lt=until) if until else sessions


def _needs(query: str) -> Iterator[tuple[str, ...]]:
    """A session must have one term of each. An identifier is met whole, or by all its parts."""
    for word in query.split():
        found = terms(word)
        if len(found) > 1 and word.isascii() and _IDENTIFIER.fullmatch(word):
            yield from ((found[0], part) for part in found[1:])
        else:
            yield from ((term,) for term in found)


def _digest(user: User, term: str) -> int:
    # With the user in it, a search never walks anybody else's sessions.
    hashed = blake2b(f"{user.pk}:{term}".encode(), digest_size=8)
    return int.from_bytes(hashed.digest(), signed=True)
