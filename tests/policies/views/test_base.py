import pytest
from django.core.exceptions import ImproperlyConfigured

from policies.models import Repository
from policies.views.base import LevelPage
from tests.cast import PASSWORD
from tests.policies.views.clients import signed_in, words

DELETE = "/repos/acme/shop/settings/delete"


def test_a_level_page_must_declare_its_right():
    class Careless(LevelPage):
        pass

    with pytest.raises(ImproperlyConfigured, match="Careless"):
        Careless.as_view()


def test_who_gets_which_answer(cast, client):
    assert client.get("/orgs/acme/policy").url.endswith("?next=/orgs/acme/policy")
    assert signed_in(cast.outsider).get("/orgs/acme/policy").status_code == 404
    assert signed_in(cast.member).get("/orgs/acme/policy").status_code == 403
    assert "no-store" in signed_in(cast.owner).get("/orgs/acme/policy")["Cache-Control"]


def test_a_post_that_names_no_form_is_an_error_page(cast):
    response = signed_in(cast.owner).post("/orgs/acme/members", {"do": "nonsense"})
    assert response.status_code == 400
    assert "Reload the page" in words(response)


def test_the_sidebar_shows_only_what_the_role_opens(cast):
    def entries(user):
        page = signed_in(user).get("/orgs/acme/repositories").content.decode()
        return {name for name in ("policy", "members", "access") if f"/orgs/acme/{name}" in page}

    assert entries(cast.owner) == {"policy", "members", "access"}
    assert entries(cast.auditor) == {"policy", "access"}
    assert entries(cast.member) == set()


def test_an_old_sign_in_keeps_the_selection_and_asks_again(cast):
    client = signed_in(cast.admin, recently=False)
    detour = client.post(DELETE, {"confirm": "yes", "name": "acme/shop", "pk": ["7", "8"]})
    assert "reauthenticate" in detour.url
    back = client.post(detour.url, {"password": PASSWORD}, follow=True)
    assert back.context["carried"] == [("pk", ["7", "8"])]
    assert Repository.objects.exists()
    client.post(DELETE, {"confirm": "yes", "name": "acme/shop"})
    assert not Repository.objects.exists()


def test_an_outsider_is_not_asked_to_sign_in_again(cast):
    assert signed_in(cast.outsider, recently=False).get(DELETE).status_code == 404


def test_without_a_password_one_signs_in_again(cast):
    cast.admin.set_unusable_password()
    cast.admin.save()
    response = signed_in(cast.admin, recently=False).get(DELETE)
    assert "needs a recent sign-in" in words(response)
