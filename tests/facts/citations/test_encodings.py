"""Files that are not UTF-8."""

import subprocess
import sys

import pytest

from facts.citations import Evidence, WorkingTree, capture, locate, parse_citations
from facts.citations.scanning import _SMALL_TREE
from facts.decoding import decode

from .helpers import after, cite, find

CODE = "class Limits {\n  Least = 1; // für alle\n  Most = 34; // Größe\n  Step = 2;\n}\n"
# The stored form of `a.cs:4, a.cs, b.cs`, for CODE in Latin-1 and in UTF-16.
STORED = [
    {
        "version": 1,
        "path": "a.cs",
        "start": 4,
        "end": 4,
        "sketch": "hivgo1UztuIMx/C04nKi",
        "size": 5,
        "lines": ["  Step = 2;"],
        "context": "hivgo1Uz4nKiAAAA.tuIMAAAA.4nKi",
        "edges": 13756799,
        "strings": 0,
        "twins": [],
        "crowd": None,
        "crowd_paths": "",
    },
    {
        "version": 1,
        "path": "a.cs",
        "start": None,
        "end": None,
        "sketch": "hivgo1UztuIMx/C04nKi",
        "size": 5,
        "content": "de816004b8c3cb0a601904c5ebc62b8b",
        "lookalikes": "",
    },
    {
        "version": 1,
        "path": "b.cs",
        "start": None,
        "end": None,
        "sketch": "",
        "size": 0,
        "content": "5e2395f6f7cbd4d466dce23182f668d0",
        "lookalikes": "",
    },
]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Le délai est dépassé à la fenêtre.\n", "latin-1"),
        ("Zażółć gęślą jaźń, proszę uruchomić testy.\n", "cp1250"),
        ("Всегда запускайте тесты перед коммитом.\n", "cp1251"),
        ("// テストを実行してください\n", "shift_jis"),
        ("$a=@{};%{$_}|?{$_ -ne ''}\r\n", "utf-16-le"),
        (CODE, "utf-32"),
    ],
)
def test_text_is_read_as_it_was_written(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-be"])
def test_a_line_is_cited_followed_and_seen_to_change(repo, encoding):
    repo.commit({"a.cs": CODE.encode(encoding)})
    evidence = cite(repo, "a.cs:3")
    assert evidence[0].lines == ("  Most = 34; // Größe",)
    repo.commit({"a.cs": None, "b.cs": f"// Limits\n{CODE}".encode(encoding)})
    assert find(repo, evidence) == [("verified", "b.cs", 4, 4)]
    repo.commit({"b.cs": CODE})
    assert find(repo, evidence) == [("verified", "b.cs", 3, 3)]
    repo.commit({"b.cs": CODE.replace("34", "35").encode(encoding)})
    assert find(repo, evidence) == [("changed", "b.cs", 3, 3)]


def test_utf_16_is_followed_in_a_tree_that_git_would_search(repo):
    files = {f"{n}.txt": "" for n in range(_SMALL_TREE)} | {"a.cs": CODE.encode("utf-16")}
    change = {"a.cs": "// Moved.\n".encode("utf-16"), "b.cs": files["a.cs"]}
    assert after(repo, files, "a.cs:3", change) == ("verified", "b.cs", 3, 3)


def test_a_stray_byte_does_not_change_the_other_lines(repo):
    change = {"a.cs": CODE.encode() + b"// \xa9 Acme\n"}
    assert after(repo, {"a.cs": CODE}, "a.cs:3", change) == ("verified", "a.cs", 3, 3)


def test_stored_evidence_of_such_files_still_verifies(repo):
    repo.commit({"a.cs": CODE.encode("latin-1"), "b.cs": CODE.encode("utf-16")})
    stored = [Evidence.from_json(one) for one in STORED]
    assert [found[0] for found in find(repo, stored)] == ["verified"] * 3
    assert cite(repo, "a.cs:4")[0].context == stored[0].context


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("Write-Host", "# Greets\nWrite-Host 'hi'\n".encode("utf-16")),
        ("Write-Host", b"# Greets\n" + "Write-Host 'hi'\n".encode("utf-16-le")),
        ("Größe", "# Greets\n# Größe\n".encode("latin-1")),
    ],
    ids=["UTF-16", "appended", "Latin-1"],
)
def test_an_absence_is_broken_in_any_encoding(repo, text, data):
    repo.write({"a.ps1": "exit\n"})
    absent = parse_citations([{"glob": "*.ps1", "text": text, "exists": False}])
    evidence = capture(WorkingTree(repo.path), absent)
    repo.write({"b.ps1": data})
    assert locate(WorkingTree(repo.path), evidence)[0][:3] == ("changed", "b.ps1", 2)


def test_ordinary_files_do_not_load_the_library():
    script = (
        "import sys; from facts.decoding import decode;"
        "print(decode('Größe'.encode()) == 'Größe', decode(b'\\x89PNG' + bytes(4)),"
        "'charset_normalizer' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "True None False\n"
