import json

from audit.models import Event
from audit.sentences import sentence
from memoryportal.spaces import limits
from memoryportal.spaces.models import Space
from policies.actions import levels, members, teams
from policies.actors import SYSTEM, Actor
from tests.cast import api, join, set_policy
from tests.memoryportal.spaces.helpers import SPACES, build, listed
from tests.shop import refusal, succeeded


def test_each_role_may_do_only_its_part(cast, space):
    space.share("members/reader")
    space.share("members/admin", "editor")
    note = f"/sources/{space.note('Keep it short.')['id']}"
    calls = [
        ("get", "", None),
        ("get", note, None),
        ("post", "/ask", {}),
        ("patch", "", {"description": "The till"}),
        ("patch", note, {"text": "Keep it shorter."}),
        ("post", "/sources", {"kind": "note", "title": "More", "text": "More."}),
        ("get", "/members", None),
        ("put", "/members/member", {"role": "viewer"}),
    ]

    def statuses(client):
        return [getattr(client, how)(space.url + to, body).status_code for how, to, body in calls]

    for stranger in (cast.outsider, cast.member, cast.auditor, cast.operator):
        assert statuses(api(stranger)) == [404] * 8
        assert (api(stranger).delete(space.url).status_code, listed(api(stranger))) == (404, [])
    for reads_only in (api(cast.reader), api(cast.writer, "cli"), api(cast.owner, "cloud_agent")):
        assert statuses(reads_only) == [200] * 3 + [403] * 5
        assert reads_only.delete(space.url + note).status_code == 403
    assert statuses(api(cast.admin)) == [200] * 5 + [201, 403, 403]
    assert api(cast.admin).delete(space.url).status_code == 403
    for admin in (cast.writer, cast.owner, cast.executive):
        assert statuses(api(admin)) == [200] * 5 + [201, 200, 200]


def test_only_a_person_with_a_seat_or_above_creates_one(cast, monkeypatch):
    def created(client, name="Checkout"):
        return client.post(SPACES, {"name": name, "org": "acme"}).status_code

    refused = [api(cast.outsider), api(cast.auditor), api(cast.writer, "cli")]
    assert [created(client) for client in refused] == [404, 403, 403]
    assert [created(api(cast.executive)), created(api(cast.member), "CHECKOUT")] == [201, 409]
    assert build(api(cast.member)).read()["owner"] == "member"
    monkeypatch.setattr(limits, "SPACES_PER_OWNER", 1)
    assert refusal(api(cast.member).post(SPACES, {"name": "More"})) == (409, "limit_reached")
    for id in ("x", "٣", "9" * 30):
        assert api(cast.member).get(f"{SPACES}/{id}").status_code == 404


def test_it_is_shared_with_a_team_or_all_members_and_never_outside(cast, space):
    team = teams.create_team(actor=Actor(cast.owner), organization=cast.acme, name="till")
    teams.add_team_member(actor=SYSTEM, team=team, user=cast.reader)
    teams.create_team(actor=Actor(cast.outsider), organization=cast.rival, name="spies")
    space.share("teams/till", "editor")
    space.share("everyone")

    roles = [space.read(api(user))["role"] for user in (cast.reader, cast.member)]
    assert roles == ["editor", "viewer"]
    assert listed(api(cast.auditor)) == listed(api(cast.outsider)) == []
    assert refusal(space.try_share("members/outsider")) == (400, "not_a_member")
    assert space.try_share("teams/spies").status_code == 404
    shares = succeeded(space.admin.get(f"{space.url}/members"))["results"]
    assert [tuple(share.values()) for share in shares] == [
        ("organization", "acme", "viewer"),
        ("team", "till", "editor"),
        ("user", "writer", "admin"),
    ]

    assert space.admin.delete(f"{space.url}/everyone").status_code == 204
    teams.delete_team(actor=SYSTEM, team=team)
    assert listed(api(cast.member)) == listed(api(cast.reader)) == []


def test_leaving_the_organization_ends_access_for_good(cast, space):
    own = build(api(cast.member), "Mine")
    own.share("members/reader")
    space.share("members/reader", "editor")
    join(cast.acme, cast.reader, "owner")
    join(cast.acme, cast.reader, "member")
    assert listed(api(cast.reader)) == ["Mine", "Checkout"]

    members.remove_member(actor=SYSTEM, level=cast.acme, user=cast.reader)
    assert listed(api(cast.reader)) == ["Mine"]
    join(cast.acme, cast.reader)
    assert listed(api(cast.reader)) == ["Mine"]


def test_the_last_admin_stays_and_anyone_else_may_leave(cast, space):
    assert refusal(space.try_share("members/writer", "editor")) == (409, "last_admin")
    assert refusal(space.admin.delete(f"{space.url}/members/writer")) == (409, "last_admin")
    assert space.read()["role"] == "admin"
    space.share("members/admin", "admin")
    space.share("members/reader")
    for user in (cast.writer, cast.reader):
        assert api(user).delete(f"{space.url}/members/{user}").status_code == 204
        assert listed(api(user)) == []


def test_a_persons_space_is_closed_to_owners_and_stays_theirs(cast):
    own = build(api(cast.member))
    assert listed(api(cast.owner)) == []
    assert own.try_share("everyone").status_code == 400
    own.share("members/outsider", "admin")
    assert refusal(api(cast.outsider).delete(f"{own.url}/members/member")) == (409, "last_admin")


def test_an_agent_obeys_the_policy_and_a_person_does_not_have_to(cast, space):
    own, agent = build(space.admin, "Mine"), api(cast.writer, "cli")

    def refusers(client=agent):
        return [one.try_ask(client).json().get("level") for one in (space, own)]

    set_policy(cast.writer, kinds=[])
    assert (refusers(), listed(agent)) == ([None, None], ["Mine", "Checkout"])
    review = api(cast.writer, "code_review")
    assert (refusers(review), listed(review)) == ([None, "surface"], ["Checkout"])
    for by, level, off, on, refuser in [
        (cast.writer, None, {"memory": "disabled"}, {"memory": "read_only"}, "user"),
        (cast.owner, cast.acme, {"surfaces": []}, {"surfaces": ["cli"]}, "organization"),
        (cast.owner, cast.acme, {"memory": "disabled"}, {"memory": "enabled"}, "organization"),
    ]:
        set_policy(by, level, **off)
        assert (refusers(), listed(agent)) == ([refuser] * 2, [])
        assert refusers(space.admin) == [None, None]
        set_policy(by, level, **on)
        assert refusers() == [None, None]


def test_the_log_tells_what_happened_and_holds_no_text(cast, space):
    teams.create_team(actor=Actor(cast.owner), organization=cast.acme, name="till")
    note = space.note("Zorblatt.", "Zorblatt")["id"]
    succeeded(space.admin.patch(space.url, {"name": "Zorblatt", "instructions": "Zorblatt."}))
    for whom in ("members/reader", "members/reader", "teams/till", "everyone"):
        space.share(whom)
    space.admin.delete(f"{space.url}/members/reader")
    space.admin.delete(space.url)

    events = Event.objects.filter(action__startswith="space.").order_by("id")
    assert [sentence(event).replace(f"space {space.id}", "it") for event in events] == [
        "writer created it.",
        f"writer added source {note} (note) to it.",
        "writer changed the name, instructions of it.",
        "writer shared it with reader as viewer.",
        "writer shared it with the team till as viewer.",
        "writer shared it with all members of acme as viewer.",
        "writer stopped sharing it with reader.",
        "writer deleted it with 1 source.",
    ]
    assert all(cast.acme.log in event.logs for event in events)
    assert "orblatt" not in json.dumps([event.data for event in events])


def test_it_goes_with_its_organization(shop, space):
    space.add(repo="acme/shop", path="docs")
    space.note("Keep it short.")
    levels.delete_level(actor=Actor(shop.cast.owner), level=shop.cast.acme)
    assert not Space.objects.exists()
