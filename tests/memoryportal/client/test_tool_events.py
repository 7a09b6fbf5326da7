"""What a hook makes of a tool call or a prompt, with no portal."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facts.delivery.path_filter import may_concern, path_filter
from memoryportal.client.hooks.events import Event
from policies.globs import matcher


@pytest.fixture
def shell(tmp_path):
    for name in ("a.py", "b c.py", "src/d.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()

    def event(command, cwd=tmp_path, agent="claude", **payload):
        call = {"cwd": str(cwd), "tool_name": "Bash", "tool_input": {"command": command}}
        return Event(agent, "post-tool", call | payload)

    return event


@pytest.mark.parametrize(
    ("command", "read", "edited"),
    [
        ("cat a.py 'b c.py'", ["a.py", "b c.py"], []),
        (r"cat b\ c.py 2>/dev/null", ["b c.py"], []),
        ("sed -n '1,200p' src/d.py", ["src/d.py"], []),
        ("nl -ba a.py | sed -n 5,9p; head -n 20 src/d.py", ["a.py", "src/d.py"], []),
        ("cd src && tail -5 d.py", ["src/d.py"], []),
        ("LC_ALL=C /bin/cat a.py\nls src/d.py", ["a.py"], []),
        (["bash", "-lc", "cat a.py"], ["a.py"], []),
        ("Get-Content a.py", ["a.py"], []),
        ("sed -i.bak s/x/y/ a.py", [], ["a.py"]),
        ("cat > a.py <<'E'\ncat src/d.py\nE", [], ["a.py"]),
        ("echo cat a.py; python a.py; cat absent.py src", [], []),
        ("cat 'a.py", [], []),
        ("cat " + "x" * 3_000, [], []),
    ],
)
def test_the_files_of_a_shell_command(shell, command, read, edited):
    assert (shell(command).read_paths, shell(command).edited_paths) == (read, edited)


def test_a_cd_counts_once_where_the_agent_reports_the_folder_after_it(shell, tmp_path):
    assert shell("cd src && cat d.py", cwd=tmp_path / "src").read_paths == ["d.py"]


@pytest.mark.parametrize(
    "payload",
    [
        {"tool_name": "Read", "tool_input": {"file_path": "a.py"}},
        {"toolName": "view", "toolArgs": '{"path": "a.py"}'},
        {"toolName": "str_replace_editor", "toolArgs": {"command": "view", "path": "a.py"}},
        {"tool_name": "read_file", "tool_input": {"absolute_path": "a.py"}},
    ],
)
def test_a_read_tool_reads_and_does_not_edit(payload):
    event = Event("claude", "post-tool", payload)
    assert (event.read_paths, event.edited_paths) == (["a.py"], [])


NAMES = st.sampled_from(["src", "Src", "a.py", "b.ts", "é.py", "x-y"])
GLOBS = st.sampled_from(["**", "*.py", "{src,x-y}", "[ab].*", "?rc", "*.{py,ts}", "."]) | NAMES


@given(st.lists(GLOBS, min_size=1, max_size=3), st.lists(NAMES, min_size=1, max_size=3))
def test_the_path_filter_passes_every_file_that_a_fact_concerns(glob, path):
    glob, path = "/".join(glob), "/".join(path)
    assert may_concern(path_filter([path], []), path)
    assert may_concern(path_filter([], [glob]), path) or not matcher([glob])(path)


def test_the_path_filter_stops_other_files():
    assert not may_concern(path_filter(["src/a.py"], ["tests/**", "*.sql"]), "src/b.py")
