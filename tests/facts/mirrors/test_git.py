import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from facts.mirrors.git import BareMirror, FetchError, Head
from facts.mirrors.transport import Credentials
from tests.repos import Repo


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "origin")
    repo.commit({"a.txt": "one\n"})
    return repo


@pytest.fixture
def mirror(tmp_path):
    return BareMirror(tmp_path / "mirror")


def fetch(mirror, repo):
    return mirror.fetch(str(repo.path), Credentials(), timeout=60)


def test_resolves_refs_as_data(mirror, repo):
    first, second = repo.head, repo.commit({"a.txt": None, "日本 語,:.txt": "one\n"})
    repo.git("tag", "-am", "Release", "v1", first)
    for ref in ("refs/tags/main", "refs/pull/1/head", "refs/merge-requests/2/head"):
        repo.git("update-ref", ref, first)
    assert fetch(mirror, repo) == Head("main", second)
    for ref in ("main", "origin/main", "HEAD", "refs/heads/main", second, second[:8]):
        assert mirror.resolve(ref) == second, ref
    for ref in ("v1", "main~1", "HEAD^", "pull/1/head", "refs/merge-requests/2/head"):
        assert mirror.resolve(ref) == first, ref
    for ref in ("", "--all", "main:a", "v1..main", "m*", "a\0", "main~9", f"x-g{first}", "0" * 40):
        assert mirror.resolve(ref) is None, ref
    assert mirror.merge_base("main", "v1") == first
    assert mirror.changed_paths("v1", "main") == ["a.txt", "日本 語,:.txt"]
    with pytest.raises(LookupError, match="nope"):
        mirror.changed_paths("nope", "main")


def test_follows_force_pushes_and_a_renamed_default_branch(mirror, repo):
    old = fetch(mirror, repo).commit
    repo.git("commit", "--amend", "-m", "Rewritten")
    assert fetch(mirror, repo).commit == repo.head != old
    repo.git("branch", "-m", "main/next")
    assert fetch(mirror, repo) == Head("main/next", repo.head)
    branches = repo.git(
        "--git-dir", mirror.path, "for-each-ref", "--format=%(refname)", "refs/heads"
    )
    assert branches == "refs/heads/main/next"
    assert mirror.resolve(old) == old


def test_another_url_leaves_nothing_of_the_old_repository(mirror, repo, tmp_path):
    fetch(mirror, repo)
    assert fetch(mirror, Repo(tmp_path / "empty")) == Head("", "")
    assert [mirror.resolve(ref) for ref in ("HEAD", "main", repo.head)] == [None] * 3


def test_a_failed_fetch_keeps_the_last_state(mirror, repo, tmp_path):
    head = fetch(mirror, repo)
    repo.path.rename(tmp_path / "moved")
    with pytest.raises(FetchError, match="not a git repository"):
        fetch(mirror, repo)
    assert mirror.resolve("HEAD") == head.commit


def test_concurrent_fetches_then_removal(mirror, repo):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(fetch, [mirror] * 4, [repo] * 4)) == {Head("main", repo.head)}
    mirror.remove()
    assert not mirror.path.exists()
    assert mirror.resolve("main") is None


def test_recovers_from_stale_git_locks(mirror, repo):
    fetch(mirror, repo)
    (mirror.path / "refs/heads/main.lock").touch()
    (mirror.path / "HEAD.lock").touch()
    commit = repo.commit({"b.txt": "two\n"})
    assert fetch(mirror, repo).commit == commit


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give files away")
def test_fetches_a_path_that_another_account_owns(mirror, repo):
    commit = repo.head
    for path in (repo.path, *repo.path.rglob("*")):
        os.chown(path, 54321, 54321)
    assert fetch(mirror, repo).commit == commit


def test_a_remote_head_that_names_no_branch(mirror, repo):
    commit = repo.head
    repo.git("symbolic-ref", "HEAD", "refs/heads/never-pushed")
    assert fetch(mirror, repo) == Head("main", commit)


def test_a_sha256_repository(mirror, repo):
    shutil.rmtree(repo.path / ".git")
    repo.git("init", "--initial-branch=main", "--object-format=sha256")
    commit = repo.commit({})
    assert fetch(mirror, repo).commit == mirror.resolve(commit) == commit
