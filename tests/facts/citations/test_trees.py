import subprocess
import sys

import psutil
import pytest

from facts.citations import (
    Citation,
    ExcludedCitation,
    GitTree,
    InvalidCitation,
    UnreadableTree,
    WorkingTree,
    capture,
    locate,
    parse_citations,
)
from tests.repos import Repo

ODD_NAMES = ["a b.py", "a,b.py", "a:b.py", "設計.md", "--all", ":(glob)*", 'q"uote']


@pytest.fixture(params=["commit", "checkout"])
def tree(request, repo, tmp_path):
    (tmp_path / "outside.txt").write_text("private\n")
    (repo.path / "link").symlink_to(tmp_path / "outside.txt")
    (repo.path / "linked").symlink_to(tmp_path)
    Repo(repo.path / "vendor").commit({"lib.py": "x = 1\n"})
    repo.commit(
        {name: f"name = {name!r}\n" for name in ODD_NAMES}
        | {
            "src/a.py": "one\n\nthree",
            "image.png": b"\x89PNG\0\0",
            "latin.py": b"# caf\xe9\nx = 1\n",
            "huge.txt": b"x" * (5 * 2**20 + 1),
            "wide.js": "x" * 50_000,
            "key.pem": "private\n",
        }
    )
    options = {"excluded": lambda path: path.endswith(".pem")}
    if request.param == "checkout":
        yield WorkingTree(repo.path, **options)
    else:
        with GitTree(repo.path, repo.head, **options) as tree:
            yield tree


def test_what_cannot_be_cited_is_refused_with_its_cause(tree):
    for citation, cause in {
        "link": "symbolic link",
        "linked/outside.txt:1": "symbolic link",
        "vendor": "submodule",
        "vendor/lib.py:1": "submodule",
        "src": "folder",
        "nothing.py": "Check the path",
        "huge.txt": "5 MB",
        "wide.js:1": "40,000",
        "image.png:1": "binary",
        "src/a.py:2": "blank",
        "src/a.py:3-4": "has 3 lines",
    }.items():
        with pytest.raises(InvalidCitation, match=cause):
            capture(tree, parse_citations([citation]))
    with pytest.raises(ExcludedCitation):
        capture(tree, [Citation("key.pem", 1, 1)])
    hidden = {"link", "linked", "vendor", "huge.txt", "key.pem"}
    assert not hidden & set(tree.paths())
    assert not list(tree.read_many([*hidden, "../outside.txt", ".git/HEAD"]))


def test_odd_files_that_can_be_cited(tree):
    cited = [Citation(name, 1, 1) for name in ODD_NAMES]
    cited += parse_citations("image.png, latin.py:1-2, src/a.py:1-3, src/a.py:2-3")
    found = locate(tree, capture(tree, cited))
    assert [Citation(at.path, at.start, at.end) for at in found] == cited
    assert {at.state for at in found} == {"verified"}


def test_a_commit_is_read_by_one_lasting_process_which_ends(repo, tmp_path):
    files = {f"f{n}.txt": f"{n}\n".encode() * 500 for n in range(200)}
    repo.commit(files)
    repo.git("clone", "--quiet", "--bare", ".", str(tmp_path / "bare"))
    others = set(psutil.Process().children())
    with GitTree(tmp_path / "bare", repo.head) as tree:
        assert set(psutil.Process().children()) <= others
        assert dict(tree.read_many(tree.paths())) == files
        assert tree.blob("f1.txt") == (repo.git("rev-parse", "HEAD:f1.txt"), 1000)
        assert len(set(psutil.Process().children()) - others) == 1
    assert set(psutil.Process().children()) <= others


def test_reads_may_be_nested_and_abandoned(repo):
    files = {f"f{n}.txt": f"{n}\n".encode() * 5_000 for n in range(150)}
    with GitTree(repo.path, repo.commit(files)) as tree:
        for path, data in tree.read_many(files):
            assert data == tree.read(path) == files[path]
            assert next(tree.read_many(files)) == ("f0.txt", files["f0.txt"])


def test_a_commit_is_listed_once_and_excluded_anew(repo):
    commit = repo.commit({"a.py": "x\n", "key.pem": "y\n"})
    assert GitTree(repo.path, commit).paths() == ["a.py", "key.pem"]
    without_git = GitTree(repo.path, commit, lambda path: path == "key.pem", {"PATH": ""})
    assert without_git.paths() == ["a.py"]
    with pytest.raises(UnreadableTree, match="could not be run"):
        without_git.read("a.py")


def test_a_file_read_before_needs_no_git_and_can_still_be_excluded(repo):
    with GitTree(repo.path, repo.commit({"a.py": "x\n", "b.py": "y\n"})) as tree:
        tree.read("a.py")
    commit = repo.commit({"copy.py": "x\n"})
    GitTree(repo.path, commit).paths()
    without_git = GitTree(repo.path, commit, lambda path: path == "a.py", {"PATH": ""})
    assert (without_git.read("copy.py"), without_git.read("a.py")) == (b"x\n", None)
    with GitTree(repo.path, commit) as tree:
        read = list(tree.read_many(["a.py", "b.py", "copy.py"]))
    assert read == [("a.py", b"x\n"), ("b.py", b"y\n"), ("copy.py", b"x\n")]


def test_only_a_commit_id_is_taken(repo):
    with pytest.raises(ValueError, match="full commit id"):
        GitTree(repo.path, "--output=x")


def test_an_unknown_commit_is_an_error_and_not_missing_evidence(repo):
    with pytest.raises(UnreadableTree):
        GitTree(repo.path, "a" * 40).read("a.py")


def test_a_checkout_before_its_first_commit(repo):
    repo.write({".gitignore": ".env\n", ".env": "private\n", "a.py": "x = 1\n"})
    tree = WorkingTree(repo.path)
    assert (tree.commit, sorted(tree.paths())) == (None, [".gitignore", "a.py"])
    assert tree.read(".env") is None


def test_a_checkout_shows_uncommitted_work(repo):
    repo.commit({"a.py": "old\n", "b.py": "gone\n"})
    repo.write({"a.py": "new\n", "b.py": None})
    tree = WorkingTree(repo.path)
    assert (tree.commit, dict(tree.read_many(tree.paths()))) == (repo.head, {"a.py": b"new\n"})


def test_a_tracked_folder_that_became_a_link_is_not_followed(repo, tmp_path):
    repo.commit({"src/a.py": "x = 1\n"})
    (repo.path / "src").rename(tmp_path / "elsewhere")
    (repo.path / "src").symlink_to(tmp_path / "elsewhere")
    assert WorkingTree(repo.path).read("src/a.py") is None


def test_paths_as_a_developer_types_them(repo):
    repo.commit({"src/a.py": "x\n", "top.py": "y\n"})
    tree, cwd = WorkingTree(repo.path), repo.path / "src"
    typed = ["a.py", "src/a.py", str(cwd / "a.py"), "../top.py"]
    paths = [tree.relative(Citation(path), cwd).path for path in typed]
    assert paths == ["src/a.py"] * 3 + ["top.py"]
    with pytest.raises(InvalidCitation, match="outside"):
        tree.relative(Citation("../../other.py"), cwd)


def test_checking_unedited_code_loads_the_standard_library_only(repo):
    repo.commit({"a.py": "x = 1\n"})
    script = """
import pathlib, sys
before = set(sys.modules)
from facts.citations import *
tree = WorkingTree(pathlib.Path(sys.argv[1]))
locate(tree, capture(tree, [Citation("a.py", 1, 1)]))
print(*{name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script, repo.path], text=True)
    assert sorted(loaded.split()) == ["facts", "policies"]
