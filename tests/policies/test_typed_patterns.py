"""Exclusions mean what people typed, on the page and over REST, or are refused with the cause."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from facts.delivery.path_filter import may_concern
from policies.forms.patterns import PatternsField
from policies.globs import matcher
from policies.models import Enterprise, Organization, Repository
from policies.typed_patterns import read_typed, refuse_unclear
from tests.cast import api
from tests.policies.views.clients import signed_in, words
from tests.routes.browsing import Html, form_on

migration = import_module("policies.migrations.0003_spell_out_exclusions")
KEYS = ["*.pem", "*.key"]
API, PAGE = "/api/v1/orgs/acme/policy", "/orgs/acme/policy"
SPELLINGS = [
    "*.pem # keys\n*.key  // more keys",
    "*.pem, *.key",
    "*.pem,*.key,",
    "*.pem; *.key # both",
    "*.pem *.key",
    "*.pem\t*.key",
    "*.pem | *.key",
    '"*.pem", "*.key"',
    '"*.pem, *.key"',
    "[*.pem, *.key]",
    "“*.pem”\n`*.key`",
    "# Keys\n* *.pem\n• *.key",
    "```yaml\n- '*.pem'\n- '*.key'\n```",
    "1. *.pem\n2) *.key",
    "- *.pem\n- '*.key' # private",
]


@pytest.mark.parametrize("typed", SPELLINGS)
def test_the_page_and_rest_read_a_list_alike(cast, typed):
    client = signed_in(cast.owner)
    client.post(PAGE, {"memory": "enabled", "retention_days": 28, "review": "risky",
                       "base_role": "none", "excluded_paths": typed, "confirm": "yes"})  # fmt: skip
    assert Organization.objects.get(slug="acme").excluded_paths == KEYS
    url = "/api/v1/repos/acme/shop/policy"
    assert api(cast.owner).patch(url, {"excluded_paths": typed.splitlines()}).status_code == 200
    assert Repository.objects.get().excluded_paths == KEYS


@pytest.mark.parametrize(
    ("typed", "path"),
    [
        ("/My Documents/*", "My Documents/a"),
        ("**/Key Store/", "a/Key Store/b"),
        ("*.{pem, key}", "a.key"),
        ("{a,{b,c}}.txt", "c.txt"),
        ("/C#/a#b.cs", "C#/a#b.cs"),
        ("/Reports[,] 2024/", "Reports, 2024/a"),
        ("Plan[ ]*.md", "Plan B.md"),
        ("#*#", "#draft#"),
        ("[Ss]ecrets/", "secrets/a"),
        ("secrets/ vendor/", "vendor/a"),
        (".env, id_rsa", "id_rsa"),
        ("docs\\.env", "docs/.env"),
    ],
)
def test_names_with_spaces_and_signs_are_kept_and_read_the_same_again(typed, path):
    patterns = read_typed([typed])
    refuse_unclear(patterns)
    assert matcher(patterns)(path)
    assert read_typed(patterns) == patterns


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("*.pem (keys)", "one pattern or several"),
        ("*.pem and *.key", "one pattern or several"),
        ("secrets, vendor", "write [,]"),
        (r".*\.pem$", "regular expression"),
        ("C:\\work\\shop\\secrets", "out of the repository"),
        ("~/.ssh", "out of the repository"),
        ("*.{pem,key", "brace"),
        ("1. secrets/", "starts with a number"),
        ("exclude: secrets", "heading"),
    ],
)
def test_what_is_unclear_is_refused_with_the_cause(cast, typed, cause):
    refused = api(cast.owner).patch(API, {"excluded_paths": [typed]})
    assert (refused.status_code, cause in refused.json()["detail"]) == (400, True)
    assert cause in words(form_on(signed_in(cast.owner), PAGE, "Review").send(excluded_paths=typed))


def test_an_unclear_pattern_that_is_saved_already_stays(cast):
    Organization.objects.update(excluded_paths=["/Reports, 2024"])
    saved = api(cast.owner).patch(API, {"excluded_paths": ["/Reports, 2024", "*.pem"]}).json()
    assert saved["excluded_paths"] == ["/Reports, 2024", "*.pem"]


def test_the_page_shows_what_each_pattern_matches_to_those_who_read_the_code(shop):
    owner = signed_in(shop.cast.owner)
    preview = form_on(owner, PAGE, "Review").send(excluded_paths="*.py, /sdk\n.pem")
    Html(preview).form("Save").send()
    for said in (words(preview), words(owner.get(PAGE))):
        assert "*.py at any depth: 1 file, shop: billing/money.py" in said
        assert "/sdk from the root: 1 file, shop: sdk/constants.ts" in said
        assert ".pem at any depth: matches no file today" in said
    assert "money.py" not in words(signed_in(shop.cast.auditor).get(PAGE))


def test_a_facts_scope_is_read_in_the_same_way(shop):
    stored = shop.store(applies_to=["/billing/**, /sdk/** # money"])["memory"]
    assert stored["applies_to"] == ["/billing/**", "/sdk/**"]


@pytest.mark.parametrize("model", [Enterprise, Organization, Repository])
@pytest.mark.parametrize("saved", ["*.py # code", "*.pem, *.py"])
def test_a_line_that_was_saved_unread_excludes_what_it_means(shop, model, saved):
    shop.remember()
    model.objects.update(excluded_paths=[saved, "a.md, !b.md"])
    migration.spell_out(apps, SimpleNamespace(connection=connection))
    assert model.objects.first().excluded_paths[:2] == [saved, "a.md, !b.md"]
    assert shop.recalled() == []
    assert "billing/money.py" in words(signed_in(shop.cast.executive).get(page_of(model)))


def page_of(model):
    return model.objects.order_by("pk").first().page_url("policy")


def test_saving_again_keeps_a_name_that_looks_like_a_comment(cast):
    saved = ["/Plan #2/**", "/a.txt, b.txt"]
    Organization.objects.update(excluded_paths=saved)
    preview = form_on(signed_in(cast.owner), PAGE, "Review").send(retention_days=30)
    Html(preview).form("Save").send()
    again = api(cast.owner).patch(API, {"excluded_paths": [*saved, "*.pem # keys"]}).json()
    assert (again["retention_days"], again["excluded_paths"]) == (30, [*saved, "*.pem"])


NAMES = ["/Plan #2/", "/Plan # 2", "#private/", "/Node.js # 2", "/a.md # b/", "/v1.x, old/"]
NAMES += ["+ Archive/", "/draft;", "/{a, b}/", "/app/[id]/", "/Plan #2 #3/"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("line", ["{}", "- {}", '- "{}" # theirs', "{} # theirs"])
def test_tidying_keeps_what_may_be_a_name(name, line):
    typed = line.format(name)
    for patterns in (read_typed([typed]), read_typed(PatternsField().clean(typed))):
        refuse_unclear(patterns)
        assert matcher(patterns)(f"{name.strip('/')}/a.py"), patterns
        assert not matcher(patterns)("src/a.py")
        assert set(read_typed(patterns)) == set(patterns)


@pytest.mark.parametrize("folder", ["Plan #2", "app/[id]"])
def test_such_a_folder_is_excluded_and_can_be_a_scope(shop, folder):
    path = f"{folder}/a.py"
    shop.push({path: "SECRET_PLAN = 1\n"})
    id = shop.remember(applies_to=[f"/{folder}/**"])
    asked = {"repo": "acme/shop", "paths": [path], "opened": True, "overview": True}
    offer = shop.client().post("/api/v1/recall/candidates", asked).json()
    assert [one["memory"]["id"] for one in offer["candidates"]] == [id]
    assert may_concern(offer["overview"]["files"], path)
    assert api(shop.cast.owner).patch(API, {"excluded_paths": [f"/{folder}/"]}).status_code == 200
    refused = shop.try_store(fact="The plan is 1.", citations=[{"path": path, "start": 1}])
    assert "exclu" in refused.json()["code"]
