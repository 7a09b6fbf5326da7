import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from wcmatch import glob

from policies.globs import InvalidPattern, Paths, clean_patterns, matcher


@pytest.mark.parametrize(
    ("pattern", "matches", "misses"),
    [
        ("/config/prod.yml", ["config/prod.yml", "Config/PROD.yml"], ["app/config/prod.yml"]),
        ("*.pem", ["a.pem", "x/.y/.b.PEM", "odd\nname.pem"], ["a.pem.txt", "apem"]),
        ("/vendor/**", ["vendor/a", "vendor/.a/b"], ["src/vendor/a", "vendors/a"]),
        ("{key,token}*", ["keys.txt", "a/token/b"], ["monkey"]),
        ("secrets/", ["secrets/a", "x/secrets/a/b"], ["secrets.py"]),
        ("./src/*.py", ["src/a.py"], ["src/a/b.py", "x/src/a.py"]),
        ("docs\\private", ["docs/private/a"], ["docs/privately"]),
        ("caf\u00e9/*", ["cafe\u0301/a"], ["cafe/a"]),
        ("cafe\u0301/*", ["caf\u00e9/a"], ["cafe/a"]),
        ("c++/(a).h", ["c++/(a).h"], ["cc/a.h"]),
        ("*a*a*a*a*a*a*a*b", ["a" * 250 + "b"], ["a" * 250]),
        ("/", ["a", "a/b"], []),
        ("/app/[id]/**", ["app/[id]/a", "app/i/a"], ["app/id/a", "app/[i]/a"]),
        ("[[...Slug]]/*.[jt]s", ["a/[[...slug]]/b.ts"], ["a/[[...slug]]/b.cs"]),
        ("/[id]/*.{js,ts}", ["[id]/a.js"], ["[id]/a.cs"]),
        ("/{a,b}/*", ["{a,b}/c", "b/c"], ["a,b/c"]),
        ("/app/\\[id\\]/**", ["app/[id]/a"], ["app/id/a"]),
        ("app\\[id]\\a", ["app/[id]/a", "app\\[id]\\a"], ["app/[id]/b"]),
        ("/Plan\\ \\#2/", ["Plan #2/a"], ["Plan #3/a"]),
    ],
)
def test_matching(pattern, matches, misses):
    is_match = matcher(clean_patterns([pattern]))
    assert [path for path in matches + misses if is_match(path)] == matches


PIECES = [
    "a",
    "b",
    "B",
    ".",
    "/",
    "/",
    "*",
    "**",
    "**/",
    "?",
    "[ab]",
    "[!a]",
    "[A-c]",
    "[[:digit:]]",
    "[",
    "]",
    "{a,b/}",
    "{*,1}",
    "{1..3}",
    "é",
    "É",
    "ß",
]
NAMES = st.text("abAB1.[]éÉß", min_size=1, max_size=3).filter(
    # wcmatch does not let a class match its own spelling.
    lambda name: name.strip(".") and name[0] + name[-1] != "[]"
)


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join),
    st.booleans(),
    st.lists(st.lists(NAMES, min_size=1, max_size=3).map("/".join), min_size=1, max_size=6),
)
def test_it_agrees_with_wcmatch(pattern, is_anchored, paths):
    pattern = pattern.strip("/").lstrip(".").strip("/") or "a"
    rooted = pattern if is_anchored else f"**/{pattern}"
    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.IGNORECASE | glob.FORCEUNIX
    expected = glob.globfilter(paths, [rooted, f"{rooted}/**"], flags=flags)
    patterns = ["/" * is_anchored + pattern]
    assert list(filter(matcher(patterns), paths)) == expected
    assert Paths(paths).any_matches(patterns) == bool(expected)


def test_no_patterns_match_nothing():
    assert not matcher([])("a")


def test_a_list_as_people_paste_it():
    assert clean_patterns(["\ufeff*.pem\r", "", " *.pem ", "\t/a"]) == ["*.pem", "/a"]


@pytest.mark.parametrize(
    "pattern", ["!keep", "a" * 301, "*a" * 9, "{1..999999999}", "a\x00", "*.pem\u200b", "a\nb"]
)
def test_what_cannot_work_is_refused(pattern):
    with pytest.raises(InvalidPattern):
        clean_patterns([pattern])
