from policies import roles
from policies.actions import levels, members
from policies.actors import Actor
from policies.models import Invitation
from tests.cast import PASSWORD, join, token_for
from tests.policies.views.clients import signed_in, words

NEW_TOKEN = {"do": "create", "surface": "cli", "days": 30}


def test_choosing_a_billing_entity(cast):
    join(cast.rival, cast.reader)
    form = {"memory": "read_only", "kinds": ["facts"], "billing_entity": "rival"}
    signed_in(cast.reader).post("/settings/memory", form)
    user = cast.reader
    user.refresh_from_db()
    assert (user.memory, user.billing_entity) == ("read_only", cast.rival)
    assert "preferences" in user.kinds_off


def test_a_token_is_shown_once(cast):
    client = signed_in(cast.reader)
    created = client.post("/settings/tokens/new", NEW_TOKEN | {"repositories": cast.shop.pk})
    key, listed = created.context["key"], words(client.get("/settings/tokens"))
    assert key in words(created)
    assert key not in listed
    assert f"{key[:10]}… cli acme/shop" in listed


def test_an_unreadable_repository_never_makes_an_unlimited_token(cast):
    form = NEW_TOKEN | {"repositories": cast.shop.pk}
    assert "shop" not in words(signed_in(cast.outsider).post("/settings/tokens/new", form))
    assert not cast.outsider.tokens.exists()


def test_only_its_user_revokes_a_token(cast):
    token_for(cast.reader)
    form = {"pk": cast.reader.tokens.get().pk, "confirm": "yes"}
    assert signed_in(cast.owner).post("/settings/tokens/revoke", form).status_code == 404
    signed_in(cast.reader).post("/settings/tokens/revoke", form)
    assert cast.reader.tokens.get().revoked_at


def test_an_invitation_is_answered_by_its_invitee_only(cast):
    def answer(user, do):
        invited = members.invite(
            actor=Actor(cast.outsider), tenant=cast.rival, role="member", user=cast.reader
        )
        form = {"do": do, "pk": invited.invitation.pk}
        return signed_in(user).post("/settings/organizations", form)

    assert answer(cast.writer, "accept").status_code == 404
    answer(cast.reader, "decline")
    assert not Invitation.objects.exists()
    assert roles.role_of(cast.reader, cast.rival) is None
    answer(cast.reader, "accept")
    assert roles.role_of(cast.reader, cast.rival) == "member"


def test_anyone_but_the_last_owner_may_leave(cast):
    url, form = "/orgs/acme/leave", {"confirm": "yes"}
    assert "last owner" in words(signed_in(cast.owner).post(url, form))
    assert signed_in(cast.executive).get(url).status_code == 409
    assert "personal plan" in words(signed_in(cast.reader).post(url, form, follow=True))


def test_only_an_admin_token_needs_a_recent_sign_in(cast):
    client, admin = signed_in(cast.owner, recently=False), NEW_TOKEN | {"surface": "admin"}
    client.post("/settings/tokens/new", NEW_TOKEN)
    detour = client.post("/settings/tokens/new", admin).url
    back = client.post(detour, {"password": PASSWORD}, follow=True)
    assert back.context["form"]["surface"].value() == "admin"
    assert cast.owner.tokens.get().surface == "cli"
    client.post("/settings/tokens/new", admin)
    assert cast.owner.tokens.filter(surface="admin").exists()


def test_memberships_come_in_pages(cast, monkeypatch):
    monkeypatch.setattr("policies.views.tables.TablePage.per_page", 1)
    levels.create_organization(actor=Actor(cast.operator), slug="first")
    join(cast.rival, cast.operator)
    client = signed_in(cast.operator)
    assert 'href="?page=2"' in client.get("/settings/organizations").text
    assert list(client.get("/settings/organizations?page=2").context["page"]) == [cast.rival]
