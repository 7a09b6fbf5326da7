"""A sync of a large organization: its requests, what stores wait meanwhile, and a second run.

python -m benchmarks.host_sync [--repositories 500] [--people 2000] [--each 40] [--kind github]

The host is the tests' stand-in on loopback. It fills a throwaway SQLite file, or the empty database
that DATABASE_URL names.
"""

import argparse
import os
import random
import tempfile
import threading
import time
from collections.abc import Callable
from statistics import median, quantiles

import django
from django.core.management import call_command
from django.db import connection


def stores_during(work: Callable[[], object], store: Callable[[], object]) -> list[float]:
    """The milliseconds of each store that another thread makes while `work` runs."""
    times, done = [], threading.Event()

    def keep_storing() -> None:
        while not done.wait(0.1):
            start = time.perf_counter()
            store()
            times.append(1000 * (time.perf_counter() - start))
        connection.close()

    thread = threading.Thread(target=keep_storing)
    thread.start()
    try:
        work()
    finally:
        done.set()
        thread.join()
    return times


def run(repositories: int, people: int, each: int, kind: str) -> None:
    from django.contrib.auth.models import Group

    from audit.chain import audited
    from audit.models import Event
    from facts.actions.saving import DISTINCT
    from facts.actions.store import store_fact
    from facts.drafts import Draft
    from memoryportal.hosts.actions import connecting, syncing
    from memoryportal.hosts.models import HostLink
    from policies import roles
    from policies.actions import levels, policy
    from policies.actors import Actor
    from policies.models import User
    from tests.memoryportal.hosts import stand_ins

    host = {"github": stand_ins.GitHub, "gitlab": stand_ins.GitLab}[kind]()
    owner = Actor(User.objects.create(username="owner", is_superuser=True))
    acme = levels.create_organization(actor=owner, slug="acme")
    policy.update_policy(actor=owner, level=acme, changes={"memory": "enabled"})
    notes = levels.create_repository(actor=owner, organization=acme, name="notes")
    ids, chance = [host.person(f"p{number}") for number in range(people)], random.Random(1)
    with audited():
        for id in ids:
            user = User.objects.create(username=f"p{id}")
            roles.set_role(user, acme, "member")
            HostLink.objects.create(organization=acme, user=user, external_id=id, login=user)
    for number in range(repositories):
        held = {id: chance.choice(["read", "write", "admin"]) for id in chance.sample(ids, each)}
        host.add(f"acme/repo-{number}", roles=held)
    given = {name: str(value) for name, value in host.credentials.items()}
    connecting.connect(
        actor=owner, organization=acme, kind=kind, url=host.url, owner="acme", **given
    )

    def store() -> None:
        draft = Draft.of("rule", f"Rule {time.time_ns()}.", citations=["Makefile:1"])
        store_fact(actor=owner, repository=notes, draft=draft, settlement=DISTINCT)

    def sync() -> None:
        syncing.sync_now(actor=owner, organization=acme)

    store()
    events, quiet = Event.objects.exclude(action__startswith="fact."), 0.0
    print(f"{repositories:,} repositories, {people:,} people, {each} on each, {kind}")
    print("| run | seconds | requests | events | store: median ms | p95 | worst | median ratio |")
    for name, work in (("no sync", lambda: time.sleep(5)), ("first", sync), ("again", sync)):
        sent, recorded, start = len(host.exchanges), events.count(), time.perf_counter()
        times = stores_during(work, store)
        quiet = quiet or median(times)
        print(
            f"| {name} | {time.perf_counter() - start:.1f} | {len(host.exchanges) - sent:,} "
            f"| {events.count() - recorded:,} | {median(times):.0f} "
            f"| {quantiles(times, n=20, method='inclusive')[-1]:.0f} | {max(times):.0f} "
            f"| {median(times) / quiet:.1f} |"
        )
    held = Group.user_set.through.objects.filter(group__name__startswith="host ").count()
    print(f"Roles: {held:,} of {repositories * each:,}. Pairs: {repositories * people:,}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repositories", type=int, default=500)
    parser.add_argument("--people", type=int, default=2000)
    parser.add_argument("--each", type=int, default=40, help="people on each repository")
    parser.add_argument("--kind", choices=["github", "gitlab"], default="github")
    options = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"MEMORYPORTAL_HOME": home, "MEMORYPORTAL_EMBEDDING_MODEL": "off"}
        os.environ["DJANGO_SETTINGS_MODULE"] = "memoryportal.settings"
        django.setup()
        call_command("migrate", verbosity=0)
        run(**options)


if __name__ == "__main__":
    main()
