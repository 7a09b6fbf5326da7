"""The environment in which git reaches a host: one repository's credentials and nothing else."""

import os
import re
import shlex
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import MappingProxyType

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from facts.git import Git
from policies.remotes import Remote

ISOLATED_ENV: Mapping[str, str] = MappingProxyType(
    {
        "PATH": os.environ.get("PATH", os.defpath),
        # With HOME unset, curl would find the account's .netrc through the password database.
        "HOME": os.devnull,
        "LC_ALL": "C",
        # Git runs in the mirror. If that is damaged, it must not use a repository further up.
        "GIT_DIR": ".",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_ATTR_NOSYSTEM": "1",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_NO_REPLACE_OBJECTS": "1",
        "GIT_NO_LAZY_FETCH": "1",
    }
)

# Older versions ignore GIT_CONFIG_COUNT, so they would send no token and follow redirects.
OLDEST_GIT = (2, 31)

# Relative to the mirror, where git runs: ssh would expand spaces, % and ~ in a full path.
SCRATCH = "scratch"
TRUSTED_HOSTS = "known_hosts"

_PrivateKey = ed25519.Ed25519PrivateKey | ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey


@dataclass(frozen=True)
class Credentials:
    username: str = ""
    token: str = field(default="", repr=False)
    ssh_key: str = field(default="", repr=False)
    known_hosts: str = ""


@cache
def require_recent_git() -> None:
    """Raises ValueError if git is too old to fetch safely, and OSError if it cannot be run."""
    said = Git(Path("/"), ISOLATED_ENV).run("--version")
    found = re.search(r"(\d+)\.(\d+)", said)
    if found and (int(found[1]), int(found[2])) < OLDEST_GIT:
        raise ValueError(
            f"The portal needs git {OLDEST_GIT[0]}.{OLDEST_GIT[1]} or later, and the server has "
            f"{found[0]}, which would send no token and follow redirects. Upgrade git."
        )


def generate_deploy_key() -> tuple[str, str]:
    """A new Ed25519 key in OpenSSH's formats: private, public."""
    private = _private_text(ed25519.Ed25519PrivateKey.generate())
    return private, public_key_of(private)


def public_key_of(private: str) -> str:
    """The line to add to the git host as a deploy key. Raises ValueError for an unusable key."""
    public = _load_key(private).public_key()
    encoding, layout = serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH
    return public.public_bytes(encoding, layout).decode()


def connection_env(
    remote: Remote, credentials: Credentials, mirror: Path, ca_bundle: Path | None
) -> dict[str, str]:
    """The environment for git in `mirror`. Key files go to SCRATCH, which the caller deletes."""
    require_recent_git()
    protocol = "file" if remote.transport == "local" else remote.transport
    env = {**ISOLATED_ENV, "GIT_ALLOW_PROTOCOL": protocol}
    if protocol == "ssh":
        env |= {"GIT_SSH_COMMAND": _ssh_command(credentials, mirror), "GIT_SSH_VARIANT": "ssh"}
    elif protocol in ("https", "http"):
        env |= _config_env(_http_config(remote, credentials, ca_bundle))
    return env


def without_secrets(text: str, remote: Remote, credentials: Credentials) -> str:
    """Mask the token in git's output, which may quote a host that echoes the credentials."""
    if token := credentials.token.strip():
        return text.replace(_basic_auth(remote, credentials), "***").replace(token, "***")
    return text


def _load_key(private: str) -> _PrivateKey:
    data = _clean_lines(private).encode(errors="replace")
    try:
        if b"BEGIN OPENSSH PRIVATE KEY" in data:
            key: object = serialization.load_ssh_private_key(data, None)
        else:
            key = serialization.load_pem_private_key(data, None)
    except (TypeError, ValueError, UnsupportedAlgorithm) as error:
        if isinstance(error, TypeError) or "password" in str(error):
            raise ValueError(
                "The SSH key is protected by a passphrase. Remove it with `ssh-keygen -p`, "
                "or generate a new deploy key."
            ) from None
        key = None
    if not isinstance(key, _PrivateKey):
        raise ValueError(
            "This is not an Ed25519, ECDSA or RSA private key. Paste the whole private key, "
            "from its BEGIN line to its END line, not the .pub file."
        )
    return key


def _private_text(key: _PrivateKey) -> str:
    encoding, layout = serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH
    return key.private_bytes(encoding, layout, serialization.NoEncryption()).decode()


def _clean_lines(text: str) -> str:
    return "".join(f"{line.strip()}\n" for line in text.lstrip("\ufeff").splitlines())


def _http_config(
    remote: Remote, credentials: Credentials, ca_bundle: Path | None
) -> dict[str, str]:
    config = {"http.followRedirects": "false"}
    if credentials.token.strip():
        config["http.extraHeader"] = f"Authorization: Basic {_basic_auth(remote, credentials)}"
    if ca_bundle:
        config["http.sslCAInfo"] = str(ca_bundle.absolute())
    return config


def _basic_auth(remote: Remote, credentials: Credentials) -> str:
    default = "x-token-auth" if remote.host == "bitbucket.org" else "x-access-token"
    username = credentials.username.strip() or default
    return b64encode(f"{username}:{credentials.token.strip()}".encode()).decode()


def _config_env(config: Mapping[str, str]) -> dict[str, str]:
    """Git settings as environment variables, which other accounts cannot read, unlike `git -c`."""
    env = {"GIT_CONFIG_COUNT": str(len(config))}
    for index, (key, value) in enumerate(config.items()):
        env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return env


def _ssh_command(credentials: Credentials, mirror: Path) -> str:
    options = {
        "BatchMode": "yes",
        "PreferredAuthentications": "publickey",
        "IdentitiesOnly": "yes",
        "IdentityAgent": "none",
        "IdentityFile": "none",
        "GlobalKnownHostsFile": os.devnull,
        "UserKnownHostsFile": TRUSTED_HOSTS,
        "StrictHostKeyChecking": "accept-new",
        "UpdateHostKeys": "no",
        "CheckHostIP": "no",
        "LogLevel": "ERROR",
    }
    if credentials.ssh_key.strip():
        key = _private_text(_load_key(credentials.ssh_key))
        options["IdentityFile"] = _write_private(mirror, "key", key)
    if credentials.known_hosts.strip():
        pinned = _clean_lines(credentials.known_hosts)
        options["UserKnownHostsFile"] = _write_private(mirror, "pinned_hosts", pinned)
        options["StrictHostKeyChecking"] = "yes"
    return shlex.join(["ssh", "-F", os.devnull, *(f"-o{k}={v}" for k, v in options.items())])


def _write_private(mirror: Path, name: str, text: str) -> str:
    file = mirror / SCRATCH / name
    file.touch(mode=0o600)
    file.write_text(text, encoding="utf-8")
    return f"{SCRATCH}/{name}"
