"""The pages that grant a token say all that it can reach."""

import pytest

from policies.actions import devices
from tests.cast import api
from tests.memoryportal.accounts.test_oauth import Agent
from tests.policies.views.clients import signed_in, words

PRIVATE = {"your private sessions": "sessions", "your preferences": "user/preferences"}


@pytest.mark.parametrize("surface", ["cli", "cloud_agent", "code_review"])
def test_the_device_page_names_what_the_token_reaches(cast, surface):
    code = devices.request_codes(name="laptop", surface=surface, address="").user_code
    said = words(signed_in(cast.writer).get("/login/device", {"code": code}))
    assert "read the code" in said
    assert "spaces that are shared" in said
    for phrase, route in PRIVATE.items():
        is_open = api(cast.writer, surface).get(f"/api/v1/{route}").status_code == 200
        assert (phrase in said) == is_open


def test_the_consent_page_names_code_spaces_and_sessions(cast):
    said = words(Agent(cast.writer).ask())
    for phrase in ("read the code", "your own spaces", "private sessions (not as code review)"):
        assert phrase in said
