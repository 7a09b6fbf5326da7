"""The portal as people install it: outside the checkout, from a wheel and from a git URL."""

import re
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import httpx
import pytest

CHECKOUT = Path(__file__).resolve().parent.parent
PACKAGES = ("audit", "facts", "memoryportal", "policies")
FACT = "Prices are whole cents, never floats."


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def commit_all(folder):
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    run("git", "init", "-q", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", *author, "commit", "-q", "--no-gpg-sign", "--no-verify", "-m", "Start", cwd=folder)


@pytest.fixture
def source(tmp_path):
    """The working tree, with edits that are not committed yet, as a repository of its own."""
    copy = tmp_path / "source"
    for name in (*PACKAGES, "templates"):
        shutil.copytree(CHECKOUT / name, copy / name)
    for file in filter(Path.is_file, CHECKOUT.iterdir()):
        if file.name != ".git":
            shutil.copy(file, copy)
    commit_all(copy)
    return copy


def wheel(source):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=source)
    return str(next((source / "dist").glob("*.whl")))


def git_url(source):
    return f"git+{source.as_uri()}"


def install(requirement, folder):
    """A new environment that borrows the dependencies of this one, but not the checkout."""
    venv.create(folder, symlinks=True)
    (libraries,) = folder.glob("lib/*/site-packages")
    (libraries / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    python = folder / "bin/python"
    offline = ("--no-deps", "--no-index", "--no-build-isolation", "--no-compile")
    run(python, "-m", "pip", "install", "--ignore-installed", *offline, requirement, cwd=folder)
    for package in PACKAGES:
        where = run(python, "-c", f"import {package}; print({package}.__file__)", cwd=folder)
        assert where.startswith(str(libraries))
    return folder / "bin/memoryportal"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_portal_does_the_main_job(package, source, tmp_path, make_portal):
    command = install(package(source), tmp_path / "environment")
    shutil.rmtree(source)
    portal = make_portal(migrated=False, command=[command]).start()

    with httpx.Client(base_url=portal.url, trust_env=False, timeout=60) as browser:
        page = browser.get("/accounts/login/").raise_for_status()
        files = re.findall(r'(?:href|src)="(/static/[^"]+)"', page.text)
        served = "".join(browser.get(file).raise_for_status().text for file in files)
    assert ".btn-primary" in served

    shop = tmp_path / "shop"
    shop.mkdir()
    (shop / "prices.py").write_text("def total(cents: list[int]) -> int:\n    return sum(cents)\n")
    commit_all(shop)
    portal.manage("adduser", "ada", "--operator")
    admin, agent = (portal.api(portal.token("ada", surface)) for surface in ("admin", "cli"))
    fact = {"subject": "prices", "fact": FACT, "citations": ["prices.py:1-2"]}
    for client, method, path, body in [
        (admin, "POST", "/orgs", {"slug": "acme", "name": "Acme"}),
        (admin, "PATCH", "/orgs/acme/policy", {"memory": "enabled"}),
        (admin, "POST", "/orgs/acme/repos", {"name": "shop", "clone_url": str(shop)}),
        (admin, "POST", "/repos/acme/shop/sync", {}),
        (agent, "POST", "/repos/acme/shop/facts", fact),
        (agent, "POST", "/recall", {"repo": "acme/shop", "query": "prices"}),
    ]:
        reply = client.request(method, path, json=body)
        assert reply.is_success, reply.text + portal.output
    (recalled,) = reply.json()["facts"]
    assert (recalled["fact"], recalled["evidence"]) == (FACT, "verified")
