import pytest

from policies import roles
from policies.models import Enterprise, Organization
from tests.policies.views.clients import signed_in, words


def test_renaming_leads_to_the_new_address(cast):
    client = signed_in(cast.owner)
    renamed = client.post("/orgs/acme/settings", {"do": "rename", "slug": "apex", "name": ""})
    assert renamed.url == "/orgs/apex/settings"
    assert client.get("/repos/apex/shop/policy").status_code == 200


@pytest.mark.parametrize(("slug", "complaint"), [("RIVAL", "taken"), ("a/b", "Use only letters")])
def test_a_refused_name_leaves_the_links_alone(cast, slug, complaint):
    response = signed_in(cast.owner).post("/orgs/acme/settings", {"do": "rename", "slug": slug})
    assert complaint in words(response)
    assert f"/orgs/{slug}" not in response.content.decode()


def test_remotes_can_be_pasted_from_git(cast):
    pasted = (
        "origin\tgit@git.example:acme/shop.git (fetch)\r\n"
        "origin\tgit@git.example:acme/shop.git (push)\r\n\r\nhttps://git.example/acme/old\r\n"
    )
    signed_in(cast.admin).post("/repos/acme/shop/settings", {"do": "remotes", "remotes": pasted})
    identities = [remote.identity for remote in cast.shop.remotes.all()]
    assert identities == ["git.example/acme/shop", "git.example/acme/old"]


def test_deleting_needs_the_name(cast):
    client, url = signed_in(cast.owner), "/orgs/acme/settings/delete"
    assert "Type acme exactly" in words(client.post(url, {"confirm": "yes", "name": "acne"}))
    assert Organization.objects.filter(slug="acme").exists()
    assert client.post(url, {"confirm": "yes", "name": "acme"}).url == "/"
    assert not Organization.objects.filter(slug="acme").exists()


def test_an_enterprise_with_organizations_stays(cast):
    url, form = "/enterprises/corp/settings/delete", {"confirm": "yes", "name": "corp"}
    assert "still has organizations" in words(signed_in(cast.executive).post(url, form))


def test_the_repository_list_follows_the_role(cast):
    assert "shop" in words(signed_in(cast.reader).get("/orgs/acme/repositories"))
    text = words(signed_in(cast.member).get("/orgs/acme/repositories"))
    assert "shop" not in text
    assert "Ask an owner" in text


def test_only_an_operator_creates_tenants(cast):
    form = {"do": "create", "slug": "globex"}
    assert signed_in(cast.owner).post("/site/enterprises", form).status_code == 403
    client = signed_in(cast.operator)
    client.post("/site/enterprises", form)
    enterprise = Enterprise.objects.get(slug="globex")
    client.post("/site/organizations", form | {"slug": "labs", "enterprise": enterprise.pk})
    assert roles.role_of(cast.operator, enterprise.organizations.get()) == "owner"
