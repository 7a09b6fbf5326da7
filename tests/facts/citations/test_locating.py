import pytest

from facts.citations import GitTree, Location, State, WorkingTree, locate, overall, text_at

from .helpers import after, cite, find, function

PAY, SHIP, MAIL = function("pay"), function("ship"), function("mail")
ONLY = "import log\n\n" + function("pay", 45) + "def other():\n    pass\n"


def test_a_line_is_followed_until_it_is_edited(repo):
    repo.commit({"a.py": ONLY})
    evidence = cite(repo, "a.py:5")
    shifted = "# note\n" * 20 + ONLY
    repo.commit({"a.py": shifted})
    assert find(repo, evidence) == [("verified", "a.py", 25, 25)]
    repo.commit({"a.py": None, "lib/b.py": shifted})
    assert find(repo, evidence) == [("verified", "lib/b.py", 25, 25)]
    repo.write({"lib/b.py": shifted.replace("45", "60")})
    tree = WorkingTree(repo.path)
    [location] = locate(tree, evidence)
    assert location == Location(State.changed, "lib/b.py", 25, 25)
    assert text_at(tree, location) == "    client.timeout = 60"


def test_evidence_needs_no_history(repo):
    repo.commit({"a.py": "import log\n"})
    repo.git("switch", "--quiet", "--create", "feature")
    repo.commit({"a.py": ONLY})
    evidence = cite(repo, "a.py:5")
    repo.git("switch", "--quiet", "main")
    assert find(repo, evidence) == [("missing", "a.py", 5, 5)]
    repo.git("merge", "--squash", "feature")
    repo.commit({})
    repo.git("branch", "-D", "feature")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--quiet", "--prune=now")
    assert find(repo, evidence) == [("verified", "a.py", 5, 5)]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"a.py": SHIP + PAY}, ("verified", "a.py", 8, 8)),
        ({"a.py": PAY}, ("verified", "a.py", 3, 3)),
        ({"a.py": PAY + function("ship", 9)}, ("verified", "a.py", 3, 3)),
        ({"a.py": function("new") + PAY + SHIP}, ("verified", "a.py", 8, 8)),
        ({"a.py": SHIP, "pay.py": PAY}, ("verified", "pay.py", 3, 3)),
        ({"a.py": None, "x/1.py": SHIP, "x/2.py": PAY}, ("verified", "x/2.py", 3, 3)),
        ({"a.py": SHIP, "b.py": MAIL + PAY}, ("verified", "b.py", 8, 8)),
        ({"a.py": function("pay", 9) + SHIP}, ("changed", "a.py", 3, 3)),
        ({"a.py": function("pay", 9) + SHIP + function("new")}, ("changed", "a.py", 3, 3)),
        ({"a.py": SHIP}, ("missing", "a.py", 3, 3)),
        ({"a.py": None}, ("missing", "a.py", 3, 3)),
        ({"a.py": None, "b.py": None, "c.py": MAIL}, ("missing", "a.py", 3, 3)),
    ],
)
def test_a_line_is_told_from_its_twins(repo, change, expected):
    assert after(repo, {"a.py": PAY + SHIP, "b.py": MAIL}, "a.py:3", change) == expected


def test_a_copy_of_the_whole_file_does_not_vouch_for_it(repo):
    files = {"a.py": ONLY, "b.py": ONLY}
    assert after(repo, files, "a.py:5", {"a.py": None})[0] == "missing"


def test_a_new_copy_of_the_old_text_does_not_hide_an_edit(repo):
    change = {"a.py": ONLY.replace("45", "60"), "legacy.py": ONLY}
    assert after(repo, {"a.py": ONLY}, "a.py:5", change) == ("changed", "a.py", 5, 5)


def test_nor_does_a_new_copy_of_the_function_in_the_same_file(repo):
    old = "def pay(client):\n" + "".join(f"    step({n})\n" for n in range(20))
    new = "import log\n" + old.replace("pay", "old_pay") + old.replace("(10)", "(99)")
    assert after(repo, {"a.py": old}, "a.py:12", {"a.py": new}) == ("changed", "a.py", 34, 34)


@pytest.mark.parametrize(("edited", "state"), [(20, "changed"), (21, "verified")])
def test_one_line_among_more_twins_than_are_kept(repo, edited, state):
    old = "".join(function(f"f{n}") for n in range(40))
    new = "import log\n" + old.replace(function(f"f{edited}"), function(f"f{edited}", 9))
    assert after(repo, {"a.py": old}, "a.py:103", {"a.py": new}) == (state, "a.py", 104, 104)


def test_an_example_in_the_manual_does_not_descend_from_the_source(repo):
    files = {"a.py": PAY, "README.md": "# Use\n    client.timeout = 30\n"}
    prose = "".join(f"Step {n}.\n" for n in range(20))
    change = {"a.py": None, "README.md": None, "docs/guide.md": "# Use\n" + PAY + prose}
    assert after(repo, files, "a.py:3", change)[0] == "missing"


@pytest.mark.parametrize(
    ("name", "expected"),
    [("pay", ("verified", "x/c.py", 3, 3)), ("settle", ("missing", "a.py", 3, 3))],
)
def test_rare_text_is_followed_under_its_name_when_its_twin_is_accounted_for(repo, name, expected):
    moved = f"def {name}(client):\n    begin()\n    client.timeout = 30\n    finish()\n"
    files = {"a.py": "def pay(client):\n    begin()\n    client.timeout = 30\n" + "    go()\n" * 8}
    change = {"a.py": None, "x/c.py": moved}
    assert after(repo, files | {"b.py": MAIL}, "a.py:3", change) == expected


def test_equal_files_that_are_all_renamed(repo):
    files = {"terms.rst": ONLY, "sdk/terms.rst": ONLY}
    change = dict.fromkeys(files) | {"terms.txt": ONLY, "sdk/terms.txt": ONLY}
    assert after(repo, files, "sdk/terms.rst:5", change) == ("verified", "sdk/terms.txt", 5, 5)


def test_a_constant_moved_alone_to_another_file(repo):
    files = {"a.py": "import log\nTIMEOUT = 30\nrun()\n"}
    change = {"a.py": "import log\nfrom conf import *\nrun()\n", "conf.py": "TIMEOUT = 30\n"}
    assert after(repo, files, "a.py:2", change) == ("verified", "conf.py", 1, 1)


def test_code_that_is_moved_and_rewrapped_at_once(repo):
    wrapped = ONLY.replace("call('pay')", "call(\n        'pay',\n    )")
    change = {"a.py": None, "b.py": wrapped}
    assert after(repo, {"a.py": ONLY}, "a.py:6", change) == ("verified", "b.py", 6, 8)


def test_a_similar_neighbour_is_not_taken_for_a_deleted_line(repo):
    files = {"a.py": "LIMIT_A = 1\nLIMIT_B = 1\nLIMIT_C = 1\n"}
    assert after(repo, files, "a.py:2", {"a.py": "LIMIT_A = 1\nLIMIT_C = 1\n"})[0] == "missing"


def test_an_edited_region_grows_with_its_new_lines(repo):
    grown = ONLY.replace("    return", "    client.retries = 2\n    client.open()\n    return")
    assert after(repo, {"a.py": ONLY}, "a.py:3-6", {"a.py": grown}) == ("changed", "a.py", 3, 8)


def test_a_file_that_turned_binary(repo):
    assert after(repo, {"a.py": ONLY}, "a.py:5", {"a.py": "\0" + ONLY})[0] == "missing"


def test_a_byte_order_mark_is_not_an_edit(repo):
    assert after(repo, {"a.py": ONLY}, "a.py:1", {"a.py": "\ufeff" + ONLY})[0] == "verified"


def test_evidence_is_not_followed_into_an_excluded_path(repo):
    repo.commit({"a.py": ONLY})
    evidence = cite(repo, "a.py:5, a.py")
    repo.commit({"a.py": None, "private/a.py": ONLY})
    assert [found[0] for found in find(repo, evidence)] == ["verified"] * 2
    hidden = find(repo, evidence, excluded=lambda path: path.startswith("private/"))
    assert hidden == [("missing", "a.py", 5, 5), ("missing", "a.py", None, None)]


@pytest.mark.parametrize(
    ("path", "change", "expected"),
    [
        ("a.py", {"a.py": "rewritten\n"}, ("changed", "a.py")),
        ("a.py", {"a.py": ONLY.replace("45", "60")}, ("verified", "a.py")),
        ("a.png", {"a.png": b"\0GIF"}, ("changed", "a.png")),
        ("empty", {"empty": "x = 1"}, ("verified", "empty")),
        ("a.py", {"a.py": None, "b.py": ONLY.replace("45", "60")}, ("verified", "b.py")),
        ("a.py", {"a.py": None, "b.py": SHIP}, ("missing", "a.py")),
        ("a.py", {"a.py": None}, ("missing", "a.py")),
        ("a.png", {"a.png": None, "b.png": b"\0PNG"}, ("verified", "b.png")),
        ("empty", {"empty": None, "other": ""}, ("missing", "empty")),
    ],
)
def test_a_whole_file_holds_under_any_name_but_not_in_an_old_copy(repo, path, change, expected):
    files = {"a.py": ONLY, "copy.py": ONLY, "a.png": b"\0PNG", "empty": ""}
    assert after(repo, files, path, change) == (*expected, None, None)


def test_a_set_is_as_good_as_its_worst_citation(repo):
    repo.commit({"a.py": ONLY, "b.py": "gone = 1\n"})
    evidence = cite(repo, "a.py:1, a.py:5, b.py:1")
    with GitTree(repo.path, repo.commit({"a.py": ONLY.replace("45", "9"), "b.py": None})) as tree:
        found = locate(tree, evidence)
        assert text_at(tree, found[2]) == ""
    assert [overall(found[:n]) for n in range(4)] == ["unchecked", "verified", "changed", "missing"]
