import pytest

from tests.shop import PREFERENCES


@pytest.mark.parametrize("path", ["/api/v1/recall", "/api/v1/recall/candidates", PREFERENCES])
def test_a_hidden_repository_answers_like_a_missing_one(shop, path):
    body = {"subject": "commits", "fact": "Keep commits small."}
    hidden, missing = (
        shop.client("outsider").post(path, body | {"repo": repo})
        for repo in ("acme/shop", "acme/none")
    )
    assert (hidden.status_code, hidden.json()) == (404, missing.json())
    assert "No such repository" in hidden.json()["detail"]
