"""Git or the sieve narrows the files, which must not change an answer."""

import pytest

from facts.citations import (
    Citation,
    GitTree,
    Location,
    State,
    WorkingTree,
    capture,
    locate,
    scanning,
)

from .helpers import cite, find, function

PAY = "import log\n" + function("pay")
FILLER = {f"lib/m{n}.py": f"n = {n}\n" for n in range(600)}


@pytest.fixture
def evidence(repo):
    repo.commit(FILLER | {"a.py": PAY, "b:c.py": function("ship"), ".gitignore": "*.gen.py\n"})
    return cite(repo, "a.py:4")


def capture_and_files_read(repo):
    asked = set()
    with GitTree(repo.path, repo.head) as tree:
        read_many = tree.read_many
        tree.read_many = lambda paths: read_many(asked.add(path) or path for path in paths)
        [captured] = capture(tree, [Citation("a.py", 4, 4)])
    return captured, asked


def test_a_file_seen_before_is_read_only_if_it_has_the_text(repo, evidence):
    repo.commit({"lib/m1.py": function("send"), "lib/m2.py": "unheard_of = 1\n"})
    capture_and_files_read(repo)
    captured, read = capture_and_files_read(repo)
    assert read == {"a.py", "b:c.py", "lib/m1.py"}
    assert (captured,) == capture(WorkingTree(repo.path), [Citation("a.py", 4, 4)])
    assert len(captured.twins) == 2


def test_git_picks_the_files_where_too_much_is_unseen(repo, evidence):
    repo.commit({f"data/{n}.txt": str(n) * (scanning.MAX_UNINDEXED_BYTES // 4) for n in range(5)})
    captured, read = capture_and_files_read(repo)
    assert ([captured], read) == (evidence, {"a.py", "b:c.py"})


def test_a_twin_in_a_file_seen_before_is_left_out_once_excluded(repo, evidence):
    assert len(evidence[0].twins) == 1
    with GitTree(repo.path, repo.head, excluded=lambda path: path == "b:c.py") as tree:
        assert capture(tree, [Citation("a.py", 4, 4)])[0].twins == ()


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"設計.py": PAY}, ("verified", "設計.py")),
        ({"new.py": PAY.replace("30", "60")}, ("changed", "new.py")),
        ({"x/a.py": PAY.replace("timeout", "timeouk")}, ("changed", "x/a.py")),
        ({}, ("missing", "a.py")),
        ({"b:c.py": None}, ("missing", "a.py")),
    ],
)
def test_code_is_followed_in_a_checkout_and_in_a_commit(repo, evidence, change, expected):
    repo.write({"a.py": None} | change)
    assert locate(WorkingTree(repo.path), evidence) == [Location(*expected, 4, 4)]
    repo.commit({})
    assert find(repo, evidence) == [(*expected, 4, 4)]


def test_files_that_git_would_not_search(repo, evidence):
    repo.write({"a.py": None, "a.gen.py": "n = 0\n"})
    repo.git("add", "--force", "a.gen.py")
    repo.git("update-index", "--assume-unchanged", "lib/m1.py")
    for path in ("a.gen.py", "lib/m1.py"):
        repo.write({"a.gen.py": "n = 0\n"} | {path: PAY})
        assert locate(WorkingTree(repo.path), evidence) == [Location(State.verified, path, 4, 4)]


def test_an_excluded_file_is_not_followed(repo, evidence):
    repo.commit({"a.py": None, "private.py": PAY})
    assert find(repo, evidence, excluded=lambda path: path == "private.py")[0][0] == "missing"


def test_a_long_file_that_is_renamed_and_edited(repo):
    old = "".join(f"step_{n}(client)\n" for n in range(200))
    repo.commit({"a.py": old})
    evidence = cite(repo, "a.py:100")
    repo.commit({"a.py": None, "b.py": old.replace("99(client", "99(server")})
    assert find(repo, evidence) == [("changed", "b.py", 100, 100)]
