import json

import pytest

from facts.citations import Evidence, InvalidCitation

from .helpers import cite, find, function


def test_only_the_cited_lines_are_readable(repo):
    repo.commit({"a.py": "password = 'swordfish'\nport = 80\n", "hidden.py": "port = 80\n"})
    stored = json.dumps([item.to_json() for item in cite(repo, "a.py:2, a.py")])
    assert "port = 80" in stored
    assert not any(word in stored for word in ("swordfish", "password", "hidden"))


def test_it_stays_small_however_many_twins_there_are(repo):
    repo.commit({f"m{n}.py": function(f"f{n}") * 3 for n in range(100)} | {"a.py": function("a")})
    unique, common = (len(json.dumps(item.to_json())) for item in cite(repo, "a.py:2, a.py:3"))
    assert unique < 500
    assert common < 2_600


def test_the_digest_ignores_layout_only(repo):
    repo.commit({"a.py": "f(1)\n", "b.py": "\ufeff  f(\r\n 1,\r\n)\r\n", "c.py": "f(2)\n"})
    plain, wrapped, edited = (item.digest for item in cite(repo, "a.py:1, b.py:1-3, c.py:1"))
    assert plain == wrapped != edited


def test_every_damaged_field_is_refused(repo):
    repo.commit({"a.py": function("a") + function("b")})
    for item in cite(repo, "a.py:3, a.py"):
        stored = item.to_json()
        for field in [*stored, "extra"]:
            for value in (-1, 10**12, "../!", [[]], {}, 1.5, "A" * 5_000 + "\0"):
                with pytest.raises(InvalidCitation):
                    Evidence.from_json(stored | {field: value})


@pytest.mark.parametrize(
    "damage",
    [
        {"version": 2},
        {"lines": [" "]},
        {"lines": ["a\nb"]},
        {"lines": ["\ud800"]},
        {"lines": ["x" * 40_001]},
        {"end": 4},
        {"twins": [[1, 1, "..", 1]] * 17},
    ],
)
def test_evidence_that_capture_cannot_make_is_refused(repo, damage):
    repo.commit({"a.py": function("a")})
    with pytest.raises(InvalidCitation):
        Evidence.from_json(cite(repo, "a.py:3")[0].to_json() | damage)


def test_version_1_is_still_understood(repo):
    stored = {
        "version": 1,
        "path": "a.py",
        "start": 3,
        "end": 3,
        "sketch": "DPdDO4UuSkkafTt3hWRcst9fvNqV",
        "size": 7,
        "lines": ["    client.timeout = 30"],
        "context": "O4Uust9fAAAA.SkkahWRcfTt3vNqVDPdDAAAA.Dits",
        "edges": 13736276,
        "strings": 0,
        "twins": [[15439102, 8, "fTt3hWRcSkkavNqVO4Uust9fAAAA.DPdDAAAA.B3rW", 838]],
        "crowd": None,
        "crowd_paths": "",
    }
    repo.commit({"b.py": function("b") + function("a")})
    assert find(repo, [Evidence.from_json(stored)]) == [("verified", "b.py", 8, 8)]
    assert Evidence.from_json(stored).digest == "8af2fc7c8f494bf6f3f5815f7d9f342b"
