from memoryportal.operations.client_wheel import wheel_path
from memoryportal.protocol.snippets import snippets
from tests.cast import token_for
from tests.policies.views.clients import signed_in, words

PAGE = "/settings/connect"


def test_it_shows_the_commands_and_every_configuration(cast, settings):
    settings.PUBLIC_URL = "https://memory.example"
    page = words(signed_in(cast.member).get(PAGE))
    assert f"pipx install https://memory.example{wheel_path()}" in page
    assert "memoryportal login https://memory.example" in page
    for snippet in snippets(settings.PUBLIC_URL):
        assert (f"{snippet.title} Untested" in page) != snippet.tested
        for part in snippet.text.splitlines() if snippet.tested else [snippet.text]:
            assert " ".join(part.split()) in page


def test_it_lists_only_ones_own_agent_tokens(cast):
    key = token_for(cast.member, name="my-laptop")
    token_for(cast.member, "admin", name="my-script")
    token_for(cast.owner, name="their-laptop")
    response = signed_in(cast.member).get(PAGE)
    assert [token.name for token in response.context["tokens"]] == ["my-laptop"]
    assert key not in words(response)
