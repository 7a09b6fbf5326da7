"""A git that fails says why, and a user's settings change none of its answers."""

from contextlib import closing

import pytest

from facts.citations import WorkingTree
from facts.git import Git, GitError, GitStream, GitTimeout
from facts.instructions.removals import Removals
from facts.instructions.stale import find_stale
from facts.learning.history import History
from memoryportal.client.checkout import Checkout
from tests.repos import ISOLATED, Repo


@pytest.fixture
def repo(tmp_path, monkeypatch):
    for name, value in ISOLATED.items():
        monkeypatch.setenv(name, value)
    return Repo(tmp_path / "repo")


def test_only_the_named_status_is_an_empty_answer(repo):
    git = Git(repo.path)
    assert git.run("config", "no.key", empty_on=1) == ""
    with pytest.raises(GitError, match="git config failed: exit status 1"):
        git.run("config", "no.key")
    repo.write({".git/config": "[broken"})
    with pytest.raises(GitError, match="git config failed: fatal: bad config line"):
        git.run("-c", "a.b=c", "config", "no.key", empty_on=1)


def test_a_broken_configuration_is_neither_no_checkout_nor_no_commit(repo):
    assert WorkingTree(repo.path).commit is None
    assert Checkout.around(repo.path / ".git") is Checkout.around(repo.path / "absent") is None
    repo.write({".git/config": "[broken"})
    for ask in (lambda: Checkout.around(repo.path), lambda: WorkingTree(repo.path).commit):
        with pytest.raises(GitError, match="bad config line"):
            ask()


def test_a_stream_that_fails_says_why(repo):
    with closing(GitStream(Git(repo.path), "log", "absent", "--")) as stream:
        assert stream.stdout.read() == b""
        with pytest.raises(GitError, match="git log failed: fatal: bad revision 'absent'"):
            stream.check()


def test_an_argument_that_cannot_be_passed(repo):
    with pytest.raises(GitError, match="without NUL"):
        Git(repo.path).run("rev-parse", "a\0b")


def test_a_time_limit(repo):
    with pytest.raises(GitTimeout, match="git nap did not answer"):
        Git(repo.path).run("-c", "alias.nap=!sleep 2", "nap", seconds=0.05)


def test_reading_blobs_passes_over_what_is_no_file(repo):
    repo.commit({"a/b.bin": b"\xff\n\0", "empty": ""})
    names = ["HEAD:a", "HEAD:x\ny", "HEAD:a/b.bin", "HEAD^:empty", "HEAD:no blob 1", "HEAD:empty"]
    assert Git(repo.path).read_blobs(names) == {"HEAD:a/b.bin": b"\xff\n\0", "HEAD:empty": b""}


def test_a_work_tree_that_is_kept_apart_from_its_repository(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str((repo.path / ".git").rename(tmp_path / "apart")))
    monkeypatch.setenv("GIT_WORK_TREE", str(repo.path))
    assert Checkout.require(repo.path).root == repo.path


@pytest.mark.parametrize(
    ("line", "is_off"),
    [("", False), ("stopHook", False), ("stopHook = No", True), ("stophook =", True)],
)
def test_a_switch_is_read_as_git_reads_it(repo, line, is_off):
    repo.write({".git/config": f"[memoryportal]\n{line}\n"})
    assert Checkout(repo.path).is_switched_off("memoryportal.stopHook") is is_off


def test_a_users_settings_change_no_answer(repo, monkeypatch):
    rules = "Read `docs/é.md`, and run `make lint`.\n"
    files = {"AGENTS.md": rules, "docs/é.md": "Guide\n", "Makefile": "lint:\n\truff\nall:\n"}
    first = repo.commit(files | {"é.py": "A = 1\nB = 0\nC = 1\n"})
    repo.git("switch", "--quiet", "--create", "side")
    moved = {"docs/é.md": None, "docs/new.md": "Guide\n", "Makefile": "all:\n"}
    repo.commit(moved | {"é.py": "A = 2\nB = 0\nC = 2\n"}, "Déplacé")
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--quiet", "--no-ff", "--no-edit", "side")
    repo.write({"untracked.py": "B = 0\n"})

    def answers():
        tree = WorkingTree(repo.path)
        return (
            find_stale(tree, Removals(repo.path, None, tree.commit)),
            list(History(repo.path, None, "HEAD", 10).commits()),
            tree.paths_containing([b"B = 0"]),
            [tree.has_edited([path], first, 0) for path in ("é.py", "untracked.py", "AGENTS.md")],
        )

    stale, (merge,), *rest = plain = answers()
    assert [(one.subject, one.moved_to) for one in stale] == [
        ("Déplacé", "docs/new.md"),
        ("Déplacé", None),
    ]
    assert len(merge.swaps) == 2
    assert rest == [{"é.py", "untracked.py"}, [True, True, False]]
    settings = """
        [color]
        ui = always
        diff = always
        grep = always
        [core]
        quotePath = true
        [diff]
        external = false
        noprefix = true
        mnemonicPrefix = true
        relative = true
        renames = copies
        context = 9
        [grep]
        lineNumber = true
        patternType = perl
        [i18n]
        logOutputEncoding = ISO-8859-1
        [log]
        diffMerges = combined
        follow = true
        showSignature = true
        [status]
        branch = true
        showUntrackedFiles = no
    """
    repo.write({".git/config": settings})
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    monkeypatch.setenv("GIT_DIFF_OPTS", "--unified=5")
    assert answers() == plain
