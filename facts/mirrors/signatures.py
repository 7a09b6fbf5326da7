"""Whether a push webhook comes from a git host that knows the repository's secret."""

import hmac
from collections.abc import Mapping


def is_signed(headers: Mapping[str, str], body: bytes, secret: str) -> bool:
    """GitHub, Gitea and Forgejo sign the body. GitLab sends the secret itself."""
    if not secret:
        return False
    digest = hmac.new(_bytes(secret), body, "sha256").hexdigest()
    expected = {
        "x-hub-signature-256": f"sha256={digest}",
        # Bitbucket's header. GitHub sends SHA-1 in it, which is not accepted.
        "x-hub-signature": f"sha256={digest}",
        "x-gitea-signature": digest,
        "x-forgejo-signature": digest,
        "x-gitlab-token": secret,
    }
    return any(
        hmac.compare_digest(_bytes(value.strip()), _bytes(expected[name.lower()]))
        for name, value in headers.items()
        if name.lower() in expected
    )


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
