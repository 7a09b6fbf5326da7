import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from facts.mirrors.git import BareMirror, FetchError
from facts.mirrors.transport import Credentials, generate_deploy_key, public_key_of


@pytest.fixture
def mirror(tmp_path):
    return BareMirror(tmp_path / "100% a mirror")


def fetch(mirror, host, **changes):
    ca_bundle = getattr(host, "ca_bundle", None)
    usual = {"url": host.url, "credentials": host.credentials, "ca_bundle": ca_bundle}
    return mirror.fetch(**(usual | {"timeout": 60} | changes))


def stored(mirror):
    return b"".join(file.read_bytes() for file in mirror.path.rglob("*") if file.is_file())


def stall(host):
    """Make the host fall silent. Gives events for git's arrival and for its hanging up."""
    arrived, left = threading.Event(), threading.Event()

    def wait(request):
        arrived.set()
        try:
            request.rfile.read()
        finally:
            left.set()

    host.override = wait
    return arrived, left


def test_https_with_a_token(mirror, https_git):
    commit = https_git.repo.commit({"a": "1"})
    assert fetch(mirror, https_git).commit == commit
    assert https_git.credentials.token.encode() not in stored(mirror)
    assert https_git.credentials.token not in repr(https_git.credentials)
    for cause, changes in {
        "refused the credentials": {"credentials": Credentials(token="wrong")},
        "certificate is not trusted": {"ca_bundle": None},
        "was not found": {"url": https_git.url.replace("shop", "other")},
        "holds credentials": {"url": https_git.url.replace("//", "//me:pw@")},
    }.items():
        with pytest.raises(FetchError, match=cause):
            fetch(mirror, https_git, **changes)


def test_redirects_are_not_followed(mirror, https_git):
    https_git.override = lambda request: request.reply(301, {"Location": "/moved"})
    with pytest.raises(FetchError, match="redirect"):
        fetch(mirror, https_git)
    assert len(https_git.requests) == 1


def test_a_token_that_the_host_repeats_stays_out_of_the_error(mirror, https_git):
    token = https_git.credentials.token
    https_git.override = lambda r: r.reply(400, {"Content-Type": "text/plain"}, token.encode())
    with pytest.raises(FetchError, match=r"\*\*\*") as failure:
        fetch(mirror, https_git)
    assert token not in str(failure.value)


def test_a_timeout_ends_every_process(mirror, https_git):
    _, left = stall(https_git)
    with pytest.raises(FetchError, match="timed out"):
        fetch(mirror, https_git, timeout=2)
    assert left.wait(30)


def test_a_killed_worker_takes_its_fetch_with_it(mirror, https_git):
    commit = https_git.repo.commit({"a": "1"})
    fetch(mirror, https_git)
    arrived, left = stall(https_git)
    script = (
        "import sys, pathlib; from facts.mirrors import git; _, url, path, ca = sys.argv\n"
        "git.BareMirror(pathlib.Path(path))"
        ".fetch(url, git.Credentials(), timeout=60, ca_bundle=pathlib.Path(ca))"
    )
    arguments = [https_git.url, mirror.path, https_git.ca_bundle]
    with subprocess.Popen([sys.executable, "-c", script, *arguments]) as worker:
        assert arrived.wait(30)
        assert mirror.resolve("main") == commit
        with pytest.raises(FetchError, match="another fetch"):
            fetch(mirror, https_git, timeout=0.1)
        worker.kill()
    assert left.wait(30)
    https_git.override = None
    assert fetch(mirror, https_git).commit == commit


def test_ssh_trusts_the_first_host_key_or_the_pinned_one(mirror, ssh_git):
    commit = ssh_git.repo.commit({"a": "1"})
    assert fetch(mirror, ssh_git).commit == commit
    assert b"PRIVATE KEY" not in stored(mirror)
    ssh_git.stop()
    ssh_git.start()
    with pytest.raises(FetchError, match="host key has changed"):
        fetch(mirror, ssh_git)
    pinned = replace(ssh_git.credentials, known_hosts=ssh_git.known_hosts)
    assert fetch(mirror, ssh_git, credentials=pinned).commit == commit
    with pytest.raises(FetchError, match="not among"):
        fetch(mirror, ssh_git, credentials=replace(pinned, known_hosts="# none"))


def test_ssh_needs_an_authorized_key_however_it_was_pasted(mirror, ssh_git):
    commit = ssh_git.repo.commit({"a": "1"})
    private, public = generate_deploy_key()
    pasted = Credentials(ssh_key=private.replace("\n", "\r\n").strip())
    with pytest.raises(FetchError, match="deploy key"):
        fetch(mirror, ssh_git, credentials=pasted)
    ssh_git.authorize(public)
    assert fetch(mirror, ssh_git, credentials=pasted).commit == commit


def test_unusable_keys_are_explained(tmp_path):
    key = tmp_path / "key"
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "a phrase", "-f", key], check=True)
    with pytest.raises(ValueError, match="passphrase"):
        public_key_of(key.read_text())
    with pytest.raises(ValueError, match=r"not the \.pub"):
        public_key_of(generate_deploy_key()[1])


def test_the_accounts_own_settings_are_not_used(mirror, https_git, tmp_path, monkeypatch):
    login = f"machine 127.0.0.1 login me password {https_git.credentials.token}\n"
    (tmp_path / ".netrc").write_text(login)
    (tmp_path / ".gitconfig").write_text("[http]\nsslVerify = false\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_SSL_NO_VERIFY", "1")
    with pytest.raises(FetchError, match="refused the credentials"):
        fetch(mirror, https_git, credentials=Credentials())
    with pytest.raises(FetchError, match="certificate is not trusted"):
        fetch(mirror, https_git, ca_bundle=None)
