"""Which sessions an actor may reach. Nobody but their user ever reads one."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from memoryportal.history import limits
from memoryportal.history.models import Session
from policies import access
from policies.actors import Actor
from policies.errors import Forbidden, NotFound, Refusal
from policies.links import absolute
from policies.models import Enterprise, Organization, Repository, User
from policies.retention import days_kept
from policies.standing import Standing
from policies.vocabulary import Kind, Right

NEWEST_FIRST = ("-updated_at", "-pk")


def live_sessions(user: User) -> QuerySet[Session]:
    """Nothing overdue, even with the worker down. Plain cutoffs keep a long history quick."""
    own = Session.objects.filter(user=user)
    billing = Organization.objects.filter(Exists(own.filter(organization=OuterRef("pk"))))
    live = Q()
    for entity in (None, *billing.select_related("enterprise")):
        cutoff = timezone.now() - timedelta(days=days_kept(entity))
        live |= Q(organization=entity, last_used_at__gt=cutoff)
    return own.filter(live).order_by(*NEWEST_FIRST)


def own_sessions(actor: Actor) -> QuerySet[Session]:
    """A person sees all of theirs, whatever the policy. An agent sees those that it may use."""
    return usable_sessions(actor) if actor.is_agent else live_sessions(actor.user)


def usable_sessions(actor: Actor) -> QuerySet[Session]:
    """Of the active billing entity, and of a repository that the actor can still read."""
    standing = Standing.of(actor)
    standing.require(Kind.SESSIONS)
    readable = access.repositories(actor).filter(organization__in=standing.seats)
    reachable = Q(repository__in=readable)
    if not is_limited(actor):
        reachable |= Q(repository_name="")
    return live_sessions(actor.user).filter(reachable, organization=standing.billing_entity)


def governed_sessions(actor: Actor, tenant: Enterprise | Organization) -> QuerySet[Session]:
    """Those billed to a tenant, for counting and deleting only. Overdue ones too."""
    access.require(actor, tenant, Right.GOVERN_PREFERENCES)
    field = "organization" if isinstance(tenant, Organization) else "organization__enterprise"
    return Session.objects.filter(**{field: tenant})


def require_saving(actor: Actor, repository: Repository | None, *, by_hook: bool) -> Standing:
    standing = Standing.of(actor, repository)
    standing.require(Kind.SESSIONS, write=True)
    if repository:
        access.require(actor, repository, Right.READ_FACTS)
    elif is_limited(actor):
        raise Forbidden("This token is limited to some repositories. Name one of them as `repo`.")
    if by_hook and not actor.user.upload_sessions:
        raise Forbidden(
            "Uploading sessions by hook is off. Switch it on in your settings.",
            code="memory_disabled",
            level="user",
            fix_url=absolute("/settings/memory"),
        )
    return standing


def is_limited(actor: Actor) -> bool:
    return actor.token is not None and actor.token.repository_ids is not None


def pick(sessions: QuerySet[Session], id: str) -> Session:
    if limits.SESSION_ID.fullmatch(id) and (found := with_levels(sessions).filter(key=id).first()):
        return found
    raise no_such_session()


def with_levels(sessions: QuerySet[Session]) -> QuerySet[Session]:
    return sessions.select_related(
        "organization__enterprise", "repository__organization__enterprise"
    )


def no_such_session() -> Refusal:
    return NotFound(
        "No such session. It may have expired, be billed to another organization, or belong to a "
        f"repository that you can no longer read. See {absolute('/settings/sessions')}."
    )
