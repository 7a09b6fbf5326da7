"""Definitions of the session MCP tools. Keep them short: they cost context in every session."""

from facts.types import Json
from memoryportal.protocol.tools import INTEGER, STRING, STRINGS, Tool
from policies.errors import NotFound, Refusal

SAVE = Tool(
    "save_checkpoint",
    "Save unfinished work under an id of your choice, to resume later.",
    {
        **dict.fromkeys(("id", "repo", "ref", "title", "goals", "actions", "details"), STRING),
        "files": STRINGS,
        **dict.fromkeys(("next_steps", "plan"), STRING),
    },
    lambda reply: str(reply["detail"]),
    required=("id", "title"),
    replies=("detail",),
)
RESUME = Tool(
    "resume_session",
    "When asked to resume, get a session's last checkpoint. No id: the repo's latest.",
    {"id": STRING, "repo": STRING, "budget": INTEGER},
    lambda reply: str(reply["text"]) or "The session has no checkpoint that fits the budget.",
    replies=("text",),
)


def nothing_to_resume() -> Refusal:
    return NotFound("No session to resume was found here. Name one by its id, or a repository.")


def trim_reply(tool: Tool, reply: Json) -> Json:
    """Keep only the tool's declared keys: some agents show the model all, past the budget."""
    return {name: reply[name] for name in tool.replies}
