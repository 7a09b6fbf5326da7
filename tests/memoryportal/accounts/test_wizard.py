"""The guided set-up: going back, the base role, and a mirror that cannot be fetched."""

import pytest

from facts.models import Mirror
from policies.models import Organization, Repository
from tests.cast import api, join, person
from tests.policies.views.clients import signed_in, words
from tests.routes.browsing import form_on


@pytest.fixture
def step(db):
    client = signed_in(person("ada", operator=True))
    return lambda name: form_on(client, f"/setup/{name}", "C")


def test_going_back_corrects_the_organization_and_the_repository(step):
    first_page = step("organization")
    first_page.send(slug="amce")
    first_page.send(slug="acem")
    step("organization").send(slug="acme")
    assert list(Organization.objects.values_list("slug", "name")) == [("acme", "acme")]
    step("repository").send(name="shpo", remote="git@git.invalid:acme/shpo.git")
    step("repository").send(name="shop", remote="git@git.invalid:acme/shop.git")
    repository = Repository.objects.get()
    assert (repository.name, str(repository.remotes.get())) == ("shop", "git.invalid/acme/shop")


def test_an_organization_in_use_is_never_renamed(step):
    step("organization").send(slug="acme")
    join(Organization.objects.get(), person("bob"))
    step("organization").send(slug="other")
    assert sorted(Organization.objects.values_list("slug", flat=True)) == ["acme", "other"]


@pytest.mark.parametrize(("chosen", "status"), [({}, 404), ({"base_role": "write"}, 200)])
def test_a_teammate_finds_the_repository_only_if_a_base_role_was_chosen(step, chosen, status):
    step("organization").send(slug="acme")
    step("policy").send(**chosen)
    step("repository").send(name="shop", remote="git@git.invalid:acme/shop.git")
    assert "The portal is ready" in words(step("token").send())
    join(Organization.objects.get(), bob := person("bob"))
    found = api(bob, "cli").post("/api/v1/repos/lookup", {"remotes": ["git.invalid/acme/shop"]})
    assert found.status_code == status


def test_a_path_that_does_not_exist_is_not_called_ready(step, tmp_path, shop_template):
    step("organization").send(slug="acme")
    step("policy").send()
    page = step("repository").send(name="shop", clone_url=str(tmp_path / "nowhere"), follow=True)
    assert page.wsgi_request.path == "/setup/repository"
    assert Mirror.objects.get().error in words(page)
    done = words(step("token").send())
    assert ("is ready" in done, "its mirror is not fetched" in done) == (False, True)

    assert step("repository").send(clone_url=str(shop_template.path)).url == "/setup/token"
    assert Repository.objects.get().remotes.count() == 1
    assert "The portal is ready" in words(step("token").send())


def test_with_memory_off_it_is_not_called_ready(step):
    step("organization").send(slug="acme")
    step("policy").send(memory="disabled")
    step("repository").send(name="shop")
    assert "is ready" not in words(step("token").send())
