import pytest

from facts.mirrors.links import web_url

PAGES = {
    "git@github.com:Acme/shop.git": "github.com/Acme/shop/blob/c1/a%20%23.py#L3-L5",
    "https://me:pw@git.example:8443/a/b": "git.example:8443/a/b/blob/c1/a%20%23.py#L3-L5",
    "ssh://git@gitlab.example:22/a/b/c": "gitlab.example/a/b/c/-/blob/c1/a%20%23.py#L3-5",
    "https://codeberg.org/a/b": "codeberg.org/a/b/src/commit/c1/a%20%23.py#L3-L5",
    "git@bitbucket.org:a/b": "bitbucket.org/a/b/src/c1/a%20%23.py#lines-3:5",
    "https://git.example/scm/p/r.git": "git.example/projects/P/repos/r/browse/a%20%23.py?at=c1#3-5",
    "git@ssh.dev.azure.com:v3/o/p/r": "dev.azure.com/o/p/_git/r?path=/a%20%23.py&version=GCc1"
    "&line=3&lineEnd=6&lineStartColumn=1&lineEndColumn=1",
}


@pytest.mark.parametrize("remote", PAGES)
def test_each_host_has_its_layout(remote):
    assert web_url(remote, "c1", "a #.py", 3, 5) == f"https://{PAGES[remote]}"


def test_whole_files_single_lines_and_local_paths():
    assert web_url("git@github.com:a/b", "c1", "a.md", None, None).endswith("/c1/a.md")
    assert web_url("git@github.com:a/b", "c1", "a.md", 3, 3).endswith("/a.md?plain=1#L3")
    assert web_url("/srv/shop", "c1", "a.md", 3, 3) is None
