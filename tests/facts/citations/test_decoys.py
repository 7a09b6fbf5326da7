"""Another copy of the cited text does not vouch for it."""

import pytest

from .helpers import after

TOP = "".join(f"import module_{n}\n" for n in range(8))
CHECK = "    require_admin(user)\n"


def view(name, check=CHECK):
    return f"def {name}(user):\n{check}    return run_{name}(user)\n"


def in_class(name, check=CHECK):
    return f"class {name}:\n  def run(user):\n{check}    return done()\n"


DELETE, EXPORT, UNCHECKED = view("delete"), view("export"), view("delete", "")


@pytest.mark.parametrize(
    "left",
    [EXPORT, view("download"), view("purge") + EXPORT, UNCHECKED + view("purge") + EXPORT],
    ids=["twin", "renamed twin", "new function", "new function beside it"],
)
def test_a_function_that_lost_its_check(repo, left):
    change = {"a.py": TOP + left, "b.py": UNCHECKED}
    assert after(repo, {"a.py": TOP + DELETE + EXPORT}, "a.py:10", change)[0] != "verified"


@pytest.mark.parametrize("functions", [UNCHECKED + EXPORT, EXPORT + UNCHECKED])
def test_a_twin_that_was_written_after_the_citation(repo, functions):
    assert (
        after(repo, {"a.py": TOP + DELETE}, "a.py:10", {"a.py": TOP + functions})[0] != "verified"
    )


def test_the_same_method_of_another_class(repo):
    files = {"a.py": TOP + in_class("Delete") + in_class("Export")}
    change = {"a.py": TOP + in_class("Export"), "b.py": in_class("Delete", "")}
    assert after(repo, files, "a.py:11", change)[0] != "verified"


def test_the_decorator_of_the_next_function(repo):
    export = "@admin_only\n" + view("export", "")
    files = {"a.py": f"{TOP}@admin_only\n{UNCHECKED}{export}"}
    assert after(repo, files, "a.py:9", {"a.py": TOP + export, "b.py": UNCHECKED})[0] != "verified"


@pytest.mark.parametrize(
    "change",
    [
        {"a.py": TOP + DELETE},
        {"a.py": TOP + EXPORT, "b.py": TOP + DELETE},
        {"a.py": TOP + view("delete", f"    if strict:\n    {CHECK}") + EXPORT},
        {"a.py": TOP + DELETE.replace("def", "async def") + EXPORT},
    ],
    ids=["twin deleted", "moved", "under an if", "new modifier"],
)
def test_a_function_that_kept_its_check(repo, change):
    assert after(repo, {"a.py": TOP + DELETE + EXPORT}, "a.py:10", change)[0] == "verified"


def workflow(name, job="build", version=4):
    return (
        f"name: {name}\non: push\njobs:\n  {job}:\n    runs-on: ubuntu-latest\n    steps:\n"
        f"      - uses: actions/checkout@v{version}\n      - run: make {name}\n"
    )


@pytest.mark.parametrize("citation", ["lint.yml:7", "lint.yml"])
@pytest.mark.parametrize(
    ("added", "state"),
    [
        (workflow("docs"), "missing"),
        (workflow("docs", job="publish"), "missing"),
        (workflow("docs", version=5), "missing"),
        (workflow("lint"), "verified"),
    ],
    ids=["same job", "other job", "similar line", "renamed"],
)
def test_a_deleted_workflow_has_not_moved_to_an_unrelated_one(repo, citation, added, state):
    change = {"lint.yml": None, "new.yml": added}
    assert after(repo, {"lint.yml": workflow("lint")}, citation, change)[0] == state


def test_a_line_of_a_deleted_module_that_is_written_again_elsewhere(repo):
    change = {"mail.py": None, "cache.py": "import redis\nTIMEOUT = 30\nconnect()\n"}
    files = {"mail.py": "import smtplib\nTIMEOUT = 30\nsend()\n"}
    assert after(repo, files, "mail.py:2", change)[0] == "missing"
