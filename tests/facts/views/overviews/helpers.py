from datetime import timedelta

from django.utils import timezone

from facts import states
from facts.models import DailyCount, Memory, Mirror, Use
from facts.search.versions import next_version
from policies import resolve
from policies.actions import levels
from policies.actors import Actor
from policies.models import Repository
from tests.cast import set_policy

ENTERPRISE, ORG, REPO = "/enterprises/corp", "/orgs/acme", "/repos/acme/shop"


def fact(repository, subject, *, unused_for=0, path="app.py", **fields):
    """A fact whose stored state is current, unless `state_key` is given."""
    repository = Repository.objects.get(pk=repository.pk)
    head = Mirror.objects.filter(repository=repository).values_list("head", flat=True).first()
    usual = {
        "fact": f"The text about {subject}.",
        "state": "unchecked",
        "state_key": states.state_key(head, resolve.excluded_paths(repository.chain)),
        "last_used_at": timezone.now() - timedelta(days=unused_for),
        "citations": [{"path": path, "start": 1, "end": 1}],
        "paths": path,
        "shelf_version": next_version(repository),
    }
    home = {"kind": "fact", "repository": repository, "organization": repository.organization}
    return Memory.objects.create(subject=subject, **home, **usual | fields)


def happened(repository, metric, count, days_ago=0, surface="", agent=""):
    day = timezone.now().date() - timedelta(days=days_ago)
    DailyCount.objects.create(
        repository=repository, day=day, metric=metric, count=count, surface=surface, agent=agent
    )


def add_repository(user, organization, name):
    return levels.create_repository(actor=Actor(user), organization=organization, name=name)


def stock(cast):
    """One fact of each sort in acme/shop, one in a repository of the owners, one at the rival."""
    shop = cast.shop
    set_policy(cast.admin, shop, excluded_paths=["*.pem"])
    plain = fact(shop, "plain", state="verified", author=cast.writer, surface="cli", agent="codex")
    Use.objects.create(memory=plain, surface="cloud_agent", agent="claude", count=7)
    fact(shop, "edited", state="changed")
    fact(shop, "fading", state="verified", unused_for=25)
    fact(shop, "pinned", state="verified", unused_for=90, pinned=True)
    fact(shop, "overdue", state="verified", unused_for=28)
    fact(shop, "waiting", status="pending", holds=["risky"])
    fact(shop, "superseded", status="replaced")
    fact(shop, "keyfile", state="excluded", path="deploy/key.pem")
    vault = add_repository(cast.owner, cast.acme, "vault")
    Mirror.objects.create(repository=vault, head="a" * 40, error="The host said no.")
    fact(vault, "combination", state="missing")
    fact(add_repository(cast.outsider, cast.rival, "shop"), "foreign")
    happened(shop, "used", 7, 3, "cloud_agent", "claude")
    happened(shop, "used", 2, 0, "cli")
    happened(shop, "used", 100, 30, "cli", "codex")
    happened(shop, "stored", 4, 29, "cli", "codex")
    happened(shop, "expired", 3, 1)
    happened(vault, "used", 50, 1, "cli", "codex")
