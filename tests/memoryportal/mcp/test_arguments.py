import pytest

from memoryportal.protocol.arguments import read_arguments
from memoryportal.protocol.tools import RECALL, REVIEW, STORE
from policies.errors import Invalid


def test_zero_for_an_optional_id_names_no_memory():
    wish = {"scope": "user", "subject": "tone", "fact": "Be brief."}
    assert read_arguments(STORE, wish | {"same_as": 0, "replaces": "0"}) == wish
    assert read_arguments(STORE, wish | {"same_as": 0, "replaces": "7"}) == wish | {"replaces": 7}


def scope_of(**sent):
    fact = {"scope": "repository", "subject": "null", "fact": "None."}
    arguments = read_arguments(STORE, fact | sent)
    assert arguments.items() >= fact.items()
    return arguments.get("applies_to", [])


@pytest.mark.parametrize(
    "nothing", ["null", " None", "N/A", "[]", "[null]", ["null"], [None, ""], {}, "all", ["global"]]
)
def test_a_word_for_nothing_is_no_glob(nothing):
    assert scope_of(applies_to=nothing) == []


@pytest.mark.parametrize(
    "sent",
    [
        "['src/**', '*.{ts,js}']",
        "[src/**, *.{ts,js}]",
        '"src/**", "*.{ts,js}"',
        ['["src/**", "*.{ts,js}"]'],
        ["src/**, *.{ts,js}"],
    ],
)
def test_a_list_is_read_as_models_write_it(sent):
    assert scope_of(applies_to=sent) == scope_of(appliesTo=sent) == ["src/**", "*.{ts,js}"]
    assert scope_of(applies_to="[id].tsx") == ["[id].tsx"]


@pytest.mark.parametrize("sent", ['["src/**", ', "all Python files", '{"glob": "src"}', True])
def test_what_cannot_be_read_as_globs_is_refused(sent):
    with pytest.raises(Invalid, match="applies_to"):
        scope_of(applies_to=sent)


def test_null_as_text_is_no_value_of_any_type():
    sent = {"base": "null", "head": "main", "repo": "acme/shop"}
    assert "base" not in read_arguments(REVIEW, sent)
    assert read_arguments(RECALL, {"budget": "None", "limit": 0, "path": "a"}) == {"paths": ["a"]}


def test_a_folder_may_be_named_like_a_word_for_everywhere():
    assert scope_of(applies_to=["repository", "src/dao/**"]) == ["repository", "src/dao/**"]
    assert scope_of(applies_to="repo", citations=["src/repo/User.java:3"]) == ["repo"]
    assert scope_of(applies_to="repo", citations=["src/dao/User.java:3"]) == []


def test_the_root_is_everywhere_also_beside_a_glob():
    assert scope_of(applies_to=[".", "src/dao/**"]) == []
