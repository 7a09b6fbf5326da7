"""Fills a running portal with data of every kind, through nothing but its commands and REST."""

import json

import httpx

from tests.hosted import set_up_shop
from tests.memoryportal.hosts.stand_ins import GitLab
from tests.portal import wait_for
from tests.shop import FILES, MONEY_FACT, VERSION_FACT, succeeded

SHOP = "/repos/acme/shop"
RULES = "/repos/acme/rules"
SCIM_TOKEN = "the key of an identity provider, long enough"
WEBHOOK_SECRET = "a secret of the git host"
REJECTED_FACT = {"subject": "lint", "fact": "Never lint.", "citations": ["Makefile:4"]}
PREFERENCE = {"subject": "language", "fact": "Antworte auf Deutsch, kurz und höflich. 简短"}


def fill(portal, folder):
    """Returns the `Hosted`, and the addresses at which all of it can be read."""
    hosted = set_up_shop(portal, folder)
    admin, agent = hosted.admin, hosted.agent()
    _add_people(portal, admin)
    facts = _add_memories(hosted, admin, agent)
    _add_session(agent)
    space = _add_space(admin)
    succeeded(admin.post(f"{SHOP}/webhook/secret", json={"secret": WEBHOOK_SECRET}))
    succeeded(admin.patch(f"{SHOP}/policy", json={"index": True, "excluded_paths": ["/keys/**"]}))
    wait_for(lambda: admin.get(f"{SHOP}/index").json()["state"] == "ready", "the code index")
    return hosted, [
        *("/user", "/user/policy", "/user/preferences", "/enterprises/corp/members"),
        *(f"/orgs/acme/{page}" for page in ("policy", "members", "invitations", "teams")),
        *(f"{SHOP}/{page}" for page in ("policy", "members", "teams", "facts", "facts/rejections")),
        *(f"{SHOP}/facts/{id}" for id in facts),
        *(f"/memories/{id}/evidence" for id in facts),
        *("/orgs/acme/teams/web/members", "/sessions", "/sessions/work", space, f"{space}/members"),
        f"{SHOP}/search?q=cents",
    ]


def _add_people(portal, admin):
    portal.manage("adduser", "ada", "--email", "ada@example.invalid")
    succeeded(admin.post("/enterprises", json={"slug": "corp", "name": "Corp"}))
    succeeded(admin.post("/orgs/acme/teams", json={"name": "web"}))
    for path, role in (
        ("/enterprises/corp/members/ada", "auditor"),
        ("/orgs/acme/members/ada", "member"),
        (f"{SHOP}/members/ada", "write"),
        (f"{SHOP}/teams/web", "read"),
    ):
        succeeded(admin.put(path, json={"role": role}))
    admin.put("/orgs/acme/teams/web/members/ada").raise_for_status()
    succeeded(admin.post("/orgs/acme/invitations", json={"role": "auditor"}))
    succeeded(admin.post("/device/codes", json={"name": "laptop"}))


def _add_memories(hosted, admin, agent):
    money, version, rejected = (
        hosted.store(agent, **fact)["id"] for fact in (MONEY_FACT, VERSION_FACT, REJECTED_FACT)
    )
    pending = hosted.store(agent, fact="Amounts are always whole cents, never floats.")["id"]
    succeeded(admin.post(f"{SHOP}/facts/reject", json={"ids": [rejected], "note": "We do."}))
    edit = {"reason": "Clients pin it.", "revision": 1, "pinned": True}
    succeeded(admin.patch(f"{SHOP}/facts/{version}", json=edit))
    succeeded(agent.post(f"/memories/{money}/votes", json={"direction": "upvote", "reason": "Yes"}))
    succeeded(agent.post("/user/preferences", json=PREFERENCE))
    assert succeeded(agent.post("/recall", json={"repo": "acme/shop"}))["facts"]
    line = {"type": "memory", "version": 1, "scope": {"type": "user"}}
    line |= {"subject": "commits", "fact": "Keep commits small."}
    succeeded(admin.post("/user/preferences/import", content=json.dumps(line)))
    return money, version, pending


def _add_session(agent):
    succeeded(agent.post("/sessions", json={"id": "work", "repo": "acme/shop"}))
    checkpoint = {"title": "Walrus", "goals": "Add refunds.", "files": ["Makefile"]}
    checkpoint |= {"plan": "Tests first.", "artifacts": {"notes.md": "Ask finance."}}
    succeeded(agent.post("/sessions/work/checkpoints", json=checkpoint))


def _add_space(admin):
    made = admin.post("/spaces", json={"name": "Checkout", "org": "acme"})
    space = f"/spaces/{succeeded(made)['id']}"
    note = {"kind": "note", "title": "Plan", "text": "Refunds take fourteen days."}
    succeeded(admin.post(f"{space}/sources", json=note))
    for holder in ("members/ada", "teams/web"):
        succeeded(admin.put(f"{space}/{holder}", json={"role": "viewer"}))
    return space


def fill_version_2(hosted):
    """Adds what version 1 could not store, and returns the addresses at which to read it."""
    admin, agent = hosted.admin, hosted.agent()
    clone = {"name": "rules", "clone_url": str(hosted.git.path)}
    succeeded(admin.post("/orgs/acme/repos", json=clone))

    def store(fact, *citations, **more):
        body = {"subject": fact[:20], "fact": fact, "citations": citations, **more}
        return succeeded(agent.post(f"{RULES}/facts", json=body))["memory"]["id"]

    absent = {"glob": "billing/**", "text": "float(", "exists": False}
    absence = store("Billing has no floats.", absent, "billing/money.py:3", always=True)
    rule = store("Never publish from a laptop.", {"attested": "Agreed by the maintainers."})
    wrong = store("VAT is a quarter.", "billing/money.py:7")
    right = store("VAT is a fifth.", "billing/money.py:7", replaces=wrong)
    succeeded(admin.post(f"{RULES}/facts/approve", json={"ids": [rule]}))
    dispute = {"direction": "downvote", "reason": "Not for books."}
    succeeded(agent.post(f"/memories/{right}/votes", json=dispute))
    assert succeeded(agent.post("/recall", json={"repo": "acme/rules"}))["attested"]
    _add_identities(hosted.portal)
    _add_git_host(admin)
    facts = (f"{RULES}/facts/{id}" for id in (absence, rule, wrong, right))
    return [f"{RULES}/facts", *facts, "/orgs/beta/repos"]


def _add_identities(portal):
    with httpx.Client(base_url=portal.url, trust_env=False, timeout=60) as provider:
        client = {"client_name": "Quill", "redirect_uris": ["http://127.0.0.1:1/callback"]}
        succeeded(provider.post("/oauth/register", json=client))
        provider.headers["Authorization"] = f"Bearer {SCIM_TOKEN}"
        core = "urn:ietf:params:scim:schemas:core:2.0"
        user = {"schemas": [f"{core}:User"], "userName": "ann@example.invalid"}
        members = [{"value": succeeded(provider.post("/scim/v2/Users", json=user))["id"]}]
        group = {"schemas": [f"{core}:Group"], "displayName": "Web", "members": members}
        succeeded(provider.post("/scim/v2/Groups", json=group))


def _add_git_host(admin):
    succeeded(admin.post("/orgs", json={"slug": "beta", "name": "Beta"}))
    # Someone in two organizations gets preferences only if both allow it, and one is billed.
    succeeded(admin.patch("/orgs/beta/policy", json={"memory": "enabled"}))
    succeeded(admin.patch("/user/policy", json={"billing_entity": "acme"}))
    with GitLab() as host:
        host.add("acme/site")
        connection = {"kind": host.kind, "url": host.url, "owner": "acme", **host.credentials}
        succeeded(admin.put("/orgs/beta/host", json=connection))
        host.shutdown()


def queue_tasks(hosted):
    """A fetched commit leaves work for the worker, which must not be running."""
    hosted.git.commit({"billing/refunds.py": "def refund(order):\n    return order.total\n"})
    hosted.git.commit({"Makefile": FILES["Makefile"] + "\nformat:\n\truff format\n"})
    succeeded(hosted.admin.post(f"{SHOP}/sync"))
