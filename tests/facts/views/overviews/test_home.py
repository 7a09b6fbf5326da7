from policies import roles
from policies.actions import levels, members
from policies.actors import Actor
from tests.cast import person, set_policy, token_for
from tests.policies.views.clients import signed_in, words


def open_tasks(user, kind):
    return [task.title for task in signed_in(user).get("/").context[kind] if not task.is_done]


def test_a_visitor_is_asked_to_sign_in(client):
    assert client.get("/").url == "/accounts/login/?next=/"


def test_a_new_operator_is_led_to_a_working_portal(db):
    operator = person("first", operator=True)
    assert open_tasks(operator, "steps") == ["Set up the portal", "Connect an agent"]
    acme = levels.create_organization(actor=Actor(operator), slug="acme")
    assert open_tasks(operator, "steps")[:2] == ["Switch memory on", "Add a repository"]
    set_policy(operator, acme, memory="enabled")
    levels.create_repository(actor=Actor(operator), organization=acme, name="shop")
    assert open_tasks(operator, "steps") == ["Connect an agent"]
    token_for(operator)
    assert "Get started" not in words(signed_in(operator).get("/"))


def test_next_steps_fit_the_role(cast):
    assert open_tasks(person("newcomer"), "steps") == ["Connect an agent", "Join your team"]
    assert open_tasks(cast.member, "steps") == ["Get access to a repository", "Connect an agent"]
    assert open_tasks(cast.auditor, "steps") == []


def test_an_invitation_can_be_answered(cast):
    newcomer = person("newcomer")
    members.set_member(actor=Actor(cast.owner), level=cast.acme, user=newcomer, role="member")
    client = signed_in(newcomer)
    page = client.get("/")
    assert "owner invites you as member" in words(page)
    assert "invites you" not in words(signed_in(cast.member).get("/"))
    client.post(
        "/settings/organizations", {"do": "accept", "pk": page.context["invitations"][0].pk}
    )
    assert roles.organizations_of(newcomer) == [cast.acme]


def test_attention_goes_to_those_who_can_act(stocked):
    queue = "1 fact waits for review in acme/shop"
    assert open_tasks(stocked.owner, "attention") == ["The mirror of acme/vault is failing", queue]
    assert open_tasks(stocked.admin, "attention") == [queue]
    assert open_tasks(stocked.writer, "attention") == open_tasks(stocked.auditor, "attention") == []
    set_policy(stocked.owner, stocked.acme, memory="disabled")
    assert "Memory is off in acme" in open_tasks(stocked.owner, "attention")


def test_it_says_why_memory_is_off_from_the_next_view(cast):
    client = signed_in(cast.writer)
    assert [line.cell.state for line in client.get("/").context["memory_status"]] == ["On", "On"]
    set_policy(cast.writer, memory="disabled")
    assert "You have opted out of memory." in words(client.get("/"))
