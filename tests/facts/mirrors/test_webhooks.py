import hmac

import pytest

from facts.mirrors.webhooks import is_signed

BODY = b'{"ref": "refs/heads/main"}'
DIGEST = hmac.new(b"agreed", BODY, "sha256").hexdigest()


@pytest.mark.parametrize(
    "headers",
    [
        {"X-Hub-Signature-256": f"sha256={DIGEST}"},
        {"x-gitea-signature": DIGEST},
        {"X-Forgejo-Signature": DIGEST},
    ],
)
def test_a_signature_covers_body_and_secret(headers):
    assert is_signed(headers, BODY, "agreed")
    assert not is_signed(headers, BODY + b" ", "agreed")
    assert not is_signed(headers, BODY, "other")


def test_gitlab_sends_the_secret():
    assert is_signed({"X-Gitlab-Token": "agreed"}, BODY, "agreed")
    assert not is_signed({"X-Gitlab-Token": "é\udc80"}, BODY, "agreed")
    assert not is_signed({"X-Gitlab-Token": ""}, BODY, "")
    assert not is_signed({}, BODY, "agreed")
