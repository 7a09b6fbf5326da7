"""Git remote URLs: what one points at, and which spellings name the same repository."""

import posixpath
import re
from typing import Literal, NamedTuple
from urllib.parse import unquote

Transport = Literal["https", "http", "ssh", "git", "local"]

MAX_LENGTH = 2000

_TRANSPORTS: dict[str, Transport] = {
    "https": "https",
    "http": "http",
    "ssh": "ssh",
    "git+ssh": "ssh",
    "ssh+git": "ssh",
    "git": "git",
}
_HOST_ALIASES = {
    "ssh.github.com": "github.com",
    "www.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "www.gitlab.com": "gitlab.com",
    "ssh.bitbucket.org": "bitbucket.org",
    "altssh.bitbucket.org": "bitbucket.org",
    "www.bitbucket.org": "bitbucket.org",
}
_AZURE = "dev.azure.com"
_AZURE_MARKERS = {"_git", "_ssh", "_optimized", "_full"}
_BITBUCKET_SERVER_PREFIXES = (["scm"], ["bitbucket", "scm"], ["stash", "scm"], ["git", "scm"])

# Left uncompiled until first use, since every hook run imports this module.
_HOST = r"(?P<host>[A-Za-z0-9_][A-Za-z0-9_.-]*|\[[0-9A-Fa-f:.]+\])"
_URL = rf"(?:(?P<user>[^/]*)@)?{_HOST}(?::(?P<port>[0-9]*))?(?P<path>/.*)?"
_SCP = rf"(?:(?P<user>[^/:]*)@)?{_HOST}:(?P<path>(?!:).*)"
_IDENTITY = rf"{_HOST}(?P<path>/.*)"

_EXAMPLES = "https://host/owner/name.git, git@host:owner/name.git or an absolute path"


class InvalidRemote(ValueError):
    """Its message never quotes the URL, which may hold a password."""


class Remote(NamedTuple):
    """A parsed remote. `path` is as written; credentials are dropped, and only flagged."""

    transport: Transport
    host: str
    port: int | None
    path: str
    user: str = ""
    has_credentials: bool = False

    @property
    def url(self) -> str:
        """The URL without credentials. Hand git this one: it names the host that was parsed."""
        if self.transport == "local":
            return self.path
        login = f"{self.user}@" if self.user and self.transport == "ssh" else ""
        if not self.path.startswith("/"):
            return f"{login}{self.host}:{self.path}"
        port = f":{self.port}" if self.port else ""
        return f"{self.transport}://{login}{self.host}{port}{self.path}"


def parse_remote(url: str) -> Remote:
    """Read a URL, an scp-style address or an absolute path. Raises InvalidRemote."""
    url = _cleaned(url)
    if url.startswith("/"):
        return _local(url)
    scheme, separator, rest = url.partition("://")
    if not separator:
        return _network("ssh", re.fullmatch(_SCP, url))
    if scheme.lower() == "file":
        return _local(_cleaned(unquote(rest.removeprefix("localhost"))))
    if scheme.lower() not in _TRANSPORTS:
        raise InvalidRemote(f"This kind of remote is not supported. Use {_EXAMPLES}.")
    return _network(_TRANSPORTS[scheme.lower()], re.fullmatch(_URL, rest))


def canonical_remote(url: str) -> str:
    """The identity, such as "github.com/acme/shop", that all spellings of a remote share."""
    if match := re.fullmatch(_IDENTITY, _cleaned(url)):
        return _identity(_host(match["host"]), match["path"])
    remote = parse_remote(url)
    if remote.transport == "local":
        return _local_identity(remote.path)
    return _identity(remote.host, unquote(remote.path))


def _cleaned(url: str) -> str:
    url = url.strip()
    if not url:
        raise InvalidRemote(f"The remote is empty. Use {_EXAMPLES}.")
    if len(url) > MAX_LENGTH:
        raise InvalidRemote(f"A remote may be at most {MAX_LENGTH:,} characters long.")
    if not url.isprintable():
        raise InvalidRemote("The remote holds a control or invisible character. Type it again.")
    return url


def _local(path: str) -> Remote:
    if not path.startswith("/") or _local_identity(path) == "/":
        raise InvalidRemote("A local remote must be the absolute path of a repository.")
    return Remote("local", "", None, path)


def _local_identity(path: str) -> str:
    while (shorter := posixpath.normpath("/" + _without_suffix(path).lstrip("/"))) != path:
        path = shorter
    return path


def _network(transport: Transport, match: re.Match[str] | None) -> Remote:
    if match is None:
        raise InvalidRemote(f"This is not a git remote. Use {_EXAMPLES}.")
    host, path = _host(match["host"]), match["path"] or ""
    _segments(unquote(path))
    user, _, password = (match["user"] or "").partition(":")
    if transport != "ssh" and user and not _is_account_name(user, host, path):
        user, password = "", user
    if not re.fullmatch(r"(\w[\w.@+-]*)?", user):
        raise InvalidRemote("The remote's user name may hold only letters, digits and . _ - + @.")
    return Remote(transport, host, _port(match.groupdict().get("port")), path, user, bool(password))


def _is_account_name(user: str, host: str, path: str) -> bool:
    """Whether a URL's user is an account name, as on Bitbucket and Azure, and not a token."""
    return host == "bitbucket.org" or (host == _AZURE and path.startswith(f"/{user}/"))


def _host(host: str) -> str:
    return host.lower().rstrip(".")


def _port(digits: str | None) -> int | None:
    if digits and not 0 < int(digits) < 65536:
        raise InvalidRemote("The remote's port must be between 1 and 65535.")
    return int(digits) if digits else None


def _segments(path: str) -> list[str]:
    # A password with a bare "/" in it, or a token in a query, would end up in the path.
    if not path.isprintable() or any(character in path for character in "@?#\\"):
        raise InvalidRemote(
            "The remote's path may not hold @, ?, #, \\ or control characters. "
            "Copy the clone URL from the git host, without credentials."
        )
    segments = [part for part in _without_suffix(path.lower()).split("/") if _without_suffix(part)]
    if not segments:
        raise InvalidRemote(f"The remote names a host but no repository. Use {_EXAMPLES}.")
    if segments[0].startswith("-") or "." in segments or ".." in segments:
        raise InvalidRemote('The remote\'s path may not start with "-" or step through "..".')
    return segments


def _without_suffix(path: str) -> str:
    while (shorter := path.rstrip("/ ").removesuffix(".git")) != path:
        path = shorter
    return path


def _identity(host: str, path: str) -> str:
    host, segments = _HOST_ALIASES.get(host, host), _segments(path)
    if host in (_AZURE, f"ssh.{_AZURE}") or host.endswith(".visualstudio.com"):
        host, segments = _AZURE, _azure_segments(host, segments)
    elif segments[:-2] in _BITBUCKET_SERVER_PREFIXES and "gitlab" not in host:
        segments = segments[-2:]
    return "/".join([host, *_segments("/".join(segments))])


def _azure_segments(host: str, segments: list[str]) -> list[str]:
    """Organization, project and repository."""
    names = [segment for segment in segments if segment not in _AZURE_MARKERS]
    if host.startswith(("ssh.", "vs-ssh.")):
        names = names[1:] if names[:1] == ["v3"] else names
    elif host != _AZURE:
        names = names[1:] if names[:1] == ["defaultcollection"] else names
        names = [host.partition(".")[0], *names]
    # The project may be left out when the repository has its name.
    return [*names, names[1]] if len(names) == 2 else names
