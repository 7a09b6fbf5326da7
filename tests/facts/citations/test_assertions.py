"""Absence, presence and attested evidence, in a commit and in a working tree."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from facts.citations import (
    Citation,
    Evidence,
    GitTree,
    InvalidCitation,
    WorkingTree,
    assertions,
    capture,
    locate,
    parse_citations,
    review,
    trees,
)
from policies.globs import matcher
from tests.repos import Repo

NO_MOCK = {"glob": "tests/**", "text": "unittest.mock", "exists": False}
NO_LOCK = {"path": "uv.lock", "exists": False}
PATCHES = {"glob": "tests/**", "text": "monkeypatch", "exists": True}
FILES = {"tests/test_a.py": "def test(monkeypatch):\n    pass\n", "src/a.py": "unittest.mock\n"}


class Files:
    commit = None

    def __init__(self, files):
        self.files = {k: v.encode() if isinstance(v, str) else v for k, v in files.items()}
        self.read = self.files.get

    def paths(self):
        return list(self.files)

    def read_many(self, paths):
        return ((path, self.files[path]) for path in paths if path in self.files)


def evidence(*cited):
    return capture(Files(FILES), parse_citations(list(cited)))


def found(tree, cited):
    (at,) = locate(tree, evidence(cited))
    return at.state.value, at.path, at.start


names = st.sampled_from(["tests", "src", "a.py", ".hidden", "é x", "[id]", "tests2", "uv.lock"])
paths = st.lists(names, min_size=1, max_size=3).map("/".join)
contents = st.binary(max_size=40)


@given(paths, contents, contents)
def test_an_absence_fails_wherever_the_text_appears_in_its_scope(path, before, after):
    tree = Files(FILES | {f"tests/{path}": before + b"unittest.mock" + after})
    assert found(tree, NO_MOCK) == ("changed", f"tests/{path}", before.count(b"\n") + 1)


@given(st.dictionaries(paths.filter(lambda path: path.split("/")[0] != "tests"), contents))
def test_no_edit_outside_the_scope_changes_it(edits):
    outside = {path: data + b"unittest.mock monkeypatch" for path, data in edits.items()}
    assert found(Files(FILES | outside), NO_MOCK)[0] == "verified"
    assert found(Files(outside), PATCHES)[0] == "missing"


@settings(max_examples=8, suppress_health_check=list(HealthCheck))
@given(paths, st.booleans())
def test_a_commit_and_a_working_tree_agree(tmp_path_factory, path, has_text):
    repo = Repo(tmp_path_factory.mktemp("repo"))
    repo.write({path: "unittest.mock" * has_text})
    parts = path.split("/")
    expected = [
        "changed" if has_text and parts[0] == "tests" and parts[1:] else "verified",
        "changed" if parts[0] == "uv.lock" else "verified",
        "changed" if any(part.endswith(".lock") for part in parts) else "verified",
    ]
    cited = evidence(NO_MOCK, NO_LOCK, {"glob": "*.lock", "exists": False})
    assert [at.state for at in locate(WorkingTree(repo.path), cited)] == expected
    with GitTree(repo.path, repo.commit({})) as tree:
        assert [at.state for at in locate(tree, cited)] == expected


def test_excluded_files_cannot_be_probed(tmp_path):
    repo = Repo(tmp_path)
    repo.commit(FILES | {"tests/secret/key.py": "unittest.mock\n"})
    hidden = matcher(["secret/"])
    with GitTree(repo.path, repo.head, hidden) as commit:
        for tree in (commit, WorkingTree(repo.path, hidden)):
            assert found(tree, NO_MOCK)[0] == "verified"
            assert found(tree, {"glob": "key.*", "exists": False})[0] == "verified"


def test_what_cannot_be_read_is_never_called_absent(tmp_path, monkeypatch):
    repo = Repo(tmp_path)
    repo.write(FILES | {"tests/big.bin": b"x" * (5 * 1024 * 1024 + 1)})
    (repo.path / "uv.lock").symlink_to("nowhere")
    assert found(WorkingTree(repo.path), NO_MOCK)[0] == "unchecked"
    assert found(WorkingTree(repo.path), NO_LOCK)[0] == "changed"
    monkeypatch.setattr(assertions, "MAX_FILES", 0)
    with pytest.raises(InvalidCitation, match="narrower glob"):
        evidence(NO_MOCK)


def test_a_file_that_cannot_be_opened_is_not_free_of_the_text(tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError

    repo = Repo(tmp_path)
    repo.write(FILES)
    # File modes do not stop root, who runs the tests in a container.
    monkeypatch.setattr(trees, "open", refuse, raising=False)
    assert found(WorkingTree(repo.path), NO_MOCK)[0] == "unchecked"
    assert "permissions" in str(WorkingTree(repo.path).refusal("src/a.py"))


@pytest.mark.parametrize(
    ("cited", "cause"),
    [
        (NO_MOCK | {"glob": "src/**"}, "see src/a.py:1"),
        (NO_MOCK | {"glob": "test/**"}, "matches no file"),
        (PATCHES | {"text": "mocker"}, "nothing matches"),
        (NO_MOCK | {"text": "a\nb"}, "one line"),
        (NO_MOCK | {"text": " "}, "not blank"),
        (NO_MOCK | {"text": "x" * 201}, "at most 200"),
        (NO_MOCK | {"glob": "../**"}, "leaves the repository"),
        ({"glob": "tests/**", "text": "x"}, "true or false"),
        ({"attested": 1}, "must be text"),
    ],
)
def test_a_false_or_malformed_one_is_refused(cited, cause):
    with pytest.raises(InvalidCitation, match=cause):
        evidence(cited)


@pytest.mark.parametrize("cited", [NO_MOCK, NO_LOCK, PATCHES, {"attested": "We agreed."}])
def test_round_trips(cited):
    (item,) = evidence(cited)
    assert Evidence.from_json(item.to_json()) == item
    assert Citation.from_json(item.citation.to_json()) == item.citation
    assert parse_citations([item.citation.to_json()]) == [item.citation]


def test_review_names_the_line_that_breaks_one():
    head = Files({"tests/test_a.py": "\nimport unittest.mock\n"})
    broken, gone = (review(Files(FILES), head, [evidence(one)]) for one in (NO_MOCK, PATCHES))
    assert (broken.type, broken.changed[0].start) == ("out_of_sync", 2)
    assert (gone.type, gone.changed[0].start) == ("evidence_edited", 1)
    assert review(head, head, [evidence(NO_MOCK)]) is None
