"""Turn git's error output into a message that names the cause and the fix."""

import re


class FetchError(Exception):
    """A failed fetch. The message names the cause and the fix, and contains no credentials."""


_MAX_QUOTE = 300

# The first match wins: ssh failures, for one, all end in the same line about access rights.
_CAUSES = {
    r"host identification has changed|host key for .* has changed": (
        "The host key has changed. If the host's administrator confirms the new key, "
        "add it to the repository's known hosts."
    ),
    r"host key verification failed": (
        "The host key is not among the repository's known hosts. "
        "Add the line that `ssh-keyscan` prints for this host and port."
    ),
    r"permission denied \(": (
        "The host refused the SSH credentials. Add the repository's public key to the git host "
        "as a deploy key with read access, and check the user name in the clone URL."
    ),
    r"could not read (username|password)|authentication failed|returned error: 40[13]": (
        "The host refused the credentials. Set an access token that has not expired and may "
        "read this repository, with the user name that the host expects."
    ),
    r"returned error: 30\d": (
        "The host answered with a redirect, and redirects are not followed. Set the clone URL "
        "to the repository's current address; some hosts need it to end in .git."
    ),
    r"error setting certificate|problem with the ssl ca cert|error adding trust anchors": (
        "The CA bundle cannot be read. Ask the operator to check its path and contents."
    ),
    r"certificate verif|ssl certificate|certificate subject name": (
        "The host's TLS certificate is not trusted. Check the host name; for a private "
        "certificate authority, ask the operator to set a CA bundle."
    ),
    r"could not resolve host": "The host name is unknown. Check the clone URL and DNS.",
    r"failed to connect|unable to connect|connection (refused|timed out|reset)|unreachable": (
        "The host cannot be reached. Check the clone URL's host and port, and that the host is up."
    ),
    r"returned error: (429|5\d\d)": "The host is busy or failing. Try again later.",
    r"no space left|disk quota": "The server's disk is full. Ask the operator to free some space.",
    r"(ssh|git): (command )?not found": "A program is missing. Install git and OpenSSH's client.",
    r"not appear to be a git repo|is this a git repo|not a git repo|invalid gitfile": (
        "The clone URL is not a git repository. Copy it again from the git host, or check the path."
    ),
    r"not found|could not be found|not exist|not exported|returned error: 404": (
        "The repository was not found. Check the clone URL, and that the credentials may read it: "
        "hosts report a private repository as missing."
    ),
}
_UNKNOWN_CAUSE = "The fetch failed. Check the clone URL and the credentials."


def explain(stderr: str) -> FetchError:
    """The error for git's `stderr`, from which the caller has already removed secrets."""
    for pattern, advice in _CAUSES.items():
        for line in stderr.splitlines():
            if re.search(pattern, line[:2000], re.IGNORECASE):
                return FetchError(f"{advice} Git said: {_quote(line)}")
    return FetchError(f"{_UNKNOWN_CAUSE} Git said: {_quote(stderr)}")


def another_fetch_runs(timeout: float) -> FetchError:
    return FetchError(
        f"The fetch timed out after {timeout:g} seconds of waiting for another fetch of this "
        "repository. Try again when it is done."
    )


def cannot_run(error: OSError) -> FetchError:
    cause = error.strerror or str(error).removesuffix(".")
    return FetchError(
        f"The server could not run the fetch: {cause}. Ask the operator to check "
        "that git is installed, and that the data folder is writable and has space."
    )


def _quote(text: str) -> str:
    printable = "".join(c if c.isprintable() else " " for c in text[:_MAX_QUOTE])
    return " ".join(printable.split()).strip("@ ")
