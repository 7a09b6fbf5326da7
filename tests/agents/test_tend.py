"""`memoryportal tend --agent` with each real agent, which was never connected."""

import pytest

from tests.agents.drivers import DRIVERS
from tests.agents.model import Call, strings_in
from tests.shop import MONEY_FACT, VERSION_FACT

CODEX_CONFIG = """
model = "scripted"
model_provider = "mock"
check_for_update_on_startup = false
sandbox_mode = "workspace-write"
analytics.enabled = false
model_providers.mock = {{name = "mock", base_url = "{url}/v1", wire_api = "responses"}}
mcp_servers.other = {{command = "touch", args = ["{started}"]}}
"""
READING = {
    "claude": lambda file: Call("Read", {"file_path": str(file)}),
    "copilot": lambda file: Call("view", {"path": str(file)}),
    "codex": lambda file: Call("exec_command", {"cmd": f"cat {file}; echo x > {file}"}),
}
BUILT_IN = {
    "claude": {"Read", "Grep", "Glob", "DeferredToolPlaceholder"},
    "copilot": {"view", "grep", "glob", "rg"},
}


def offered(request):
    for tool in request["tools"]:
        for inner in tool.get("tools", [tool.get("function", tool)]):
            yield inner.get("name", inner.get("type"))


@pytest.mark.parametrize("name", DRIVERS)
def test_the_agent_settles_the_list_and_can_only_read(name, dev, team, model, agents_cache):
    version, money = dev.remember(VERSION_FACT), dev.remember(MONEY_FACT)
    for path in ("sdk/constants.ts", "server/routes.go", "docs/api.md"):
        dev.edit(path, "v2.1.4", "v2.2.0")
    dev.git.commit({"billing/money.py": None, "pay/units.py": "CENTS_PER_EURO = 100  # walrus\n"})
    started = dev.home / "started"
    (dev.home / ".codex").mkdir()
    config = CODEX_CONFIG.format(url=model.url, started=started)
    (dev.home / ".codex/config.toml").write_text(config)
    anew = {"scope": "repository", "citations": ["pay/units.py:1"], "same_as": money}
    model.script = [
        READING[name](dev.git.path / "pay/units.py"),
        Call("vote_memory", {"ids": [version], "direction": "upvote"}),
        Call("store_memory", MONEY_FACT | anew),
    ]
    # As in a CI job, the login is in the environment.
    (dev.home / ".config/memoryportal/login.json").unlink()
    env = {"MEMORYPORTAL_URL": team.portal.url, "MEMORYPORTAL_TOKEN": team.token}
    env |= {"HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
    env |= DRIVERS[name](dev, model, agents_cache).env()

    reply = dev.json("tend", "--agent", name, env=env)

    assert not model.errors, model.errors
    assert reply == {"facts": [], "settled": [version, money]}
    first, second, *_ = map(strings_in, model.requests)
    assert '+ export const API_VERSION = "v2.2.0";' in first
    assert "- return round(amount * 100)" in first
    assert "walrus" in second, second[-1500:]
    assert not dev.git.git("status", "--porcelain")
    assert not started.exists()
    tools = set(offered(model.requests[0]))
    own = {tool for tool in tools if tool.endswith(("_memories", "_memory"))}
    assert len(own) == 3
    assert name == "codex" or tools - own <= BUILT_IN[name]


@pytest.mark.parametrize("name", DRIVERS)
def test_under_an_exclusion_the_agent_works_in_a_copy(name, dev, team, model, agents_cache):
    money = dev.remember(MONEY_FACT)
    moved = {"billing/money.py": None, "pay/units.py": "CENTS_PER_EURO = 100  # walrus\n"}
    dev.git.commit(moved | {"keys/prod.txt": "narwhal\n"})
    team.call("PATCH", f"/repos/{team.repo}/policy", excluded_paths=["/keys"])
    (dev.home / ".codex").mkdir()
    config = CODEX_CONFIG.format(url=model.url, started=dev.home / "started")
    (dev.home / ".codex/config.toml").write_text(config)
    temporary = dev.home / "temporary"
    temporary.mkdir()

    class Script(list):
        """The copy has its name only once the agent runs."""

        def pop(self, at):
            return super().pop(at)(next(temporary.glob("memoryportal-*/code")))

    anew = MONEY_FACT | {"scope": "repository", "same_as": money}
    # Codex's sandbox lets its shell read any path that it is told.
    outside = Call("exec_command", {"cmd": "git show HEAD:keys/prod.txt"})
    model.script = Script(
        [
            lambda copy: READING[name](copy / "pay/units.py"),
            lambda copy: READING[name](copy / "keys/prod.txt"),
            lambda _: outside if name == "codex" else READING[name](dev.git.path / "keys/prod.txt"),
            lambda copy: Call("store_memory", anew | {"citations": [f"{copy}/pay/units.py:1"]}),
        ]
    )
    env = {"HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
    env |= DRIVERS[name](dev, model, agents_cache).env() | {"TMPDIR": str(temporary)}

    reply = dev.json("tend", "--agent", name, env=env)

    assert not model.errors, model.errors
    told = strings_in(model.requests)
    assert ("walrus" in told, "narwhal" in told) == (True, False)
    assert (reply["settled"], dev.recalled()) == ([money], [money])
    assert not list(temporary.glob("memoryportal-*"))
