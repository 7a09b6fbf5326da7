from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from policies.remotes import InvalidRemote, Remote, canonical_remote, parse_remote

SPELLINGS = {
    "github.com/acme/shop": [
        " https://GitHub.com/Acme/Shop.git/\r\n",
        "https://me:hunter2@github.com:443/acme/shop",
        "git@github.com:acme/shop.git",
        "ssh://git@ssh.github.com:443/acme/shop.git",
    ],
    "gitlab.com/scm/team/shop": [
        "https://gitlab.com/scm/team/shop",
        "git@gitlab.com:scm/team/shop",
    ],
    "git.example/p/r": ["https://git.example/scm/P/r.git", "ssh://git@git.example:7999/p/r.git"],
    "dev.azure.com/o/my p/r": [
        "https://o@dev.azure.com/o/My%20P/_git/r",
        "git@ssh.dev.azure.com:v3/o/My%20P/r",
        "https://o.visualstudio.com/DefaultCollection/My%20P/_git/r",
        "o@vs-ssh.visualstudio.com:v3/o/My%20P/r",
    ],
    "dev.azure.com/o/r/r": ["https://dev.azure.com/o/_git/r", "o.visualstudio.com/r/.git/_git"],
    "/srv/My Shop": ["/srv/My Shop/.git", "/srv//My Shop.git/", "file:///srv/My%20Shop"],
    "[::1]/a/b": ["ssh://git@[::1]:22/a/b", "git@[::1]:a/b"],
}


@pytest.mark.parametrize("identity", SPELLINGS)
def test_spellings_share_an_identity(identity):
    assert {canonical_remote(url) for url in [identity, *SPELLINGS[identity]]} == {identity}


def test_credentials_are_noted_but_not_kept():
    expected = Remote("https", "git.example", 8443, "/a/b", "", True)
    assert parse_remote("https://hunter2@git.example:8443/a/b") == expected
    assert parse_remote("https://me:hunter2@git.example:8443/a/b") == expected
    assert not parse_remote("https://o@dev.azure.com/o/p/_git/r").has_credentials


@pytest.mark.parametrize(
    "url",
    [
        *("", "shop", "../shop", "/", "ext::hunter2", "-hunter2:a", "ssh://-x/a", "host:-a"),
        *("ssh://-x@host/a", "ftp://host/a", "https://host", "https://host/a\nb", "file://host/a"),
        *("https://host/a%0Ab", "https://host:99999/a", "https://host/a/../b", "h:" + "a" * 2000),
        *("https://me:1/hunter2@host/a", "me:hunter2@host:a", "https://host/a?token=hunter2"),
    ],
)
def test_refusals_do_not_quote_the_url(url):
    for read in (parse_remote, canonical_remote):
        with pytest.raises(InvalidRemote) as refusal:
            read(url)
        assert "hunter2" not in str(refusal.value)


STARTS = ["https://h/", "h:", "h/", "/", "file:///", "dev.azure.com/", "o.visualstudio.com/"]
PIECES = ["a", "B", "/", "/", ".git", "scm/", "_git/", "v3/", "%20", "%25", " ", ".", ":", "İ"]


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(st.sampled_from(STARTS), st.lists(st.sampled_from(PIECES), max_size=8))
def test_an_identity_is_its_own_identity(start, pieces):
    identity = "h/a"
    with suppress(InvalidRemote):
        identity = canonical_remote(start + "".join(pieces))
    assert canonical_remote(identity) == identity
