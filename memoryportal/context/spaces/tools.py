"""The two MCP tools as a model sees them, and what they do over stdio. No Django."""

from collections.abc import Iterable
from itertools import islice

from facts.delivery.checking import Json
from facts.delivery.text import block, inert
from memoryportal.client.workspace import Workspace
from memoryportal.context.spaces import limits
from memoryportal.mcp.tools import INTEGER, STRING, Tool

LIST = Tool(
    "list_spaces",
    "List spaces: instructions, code and notes that people chose for a project.",
    {},
    lambda reply: str(reply["text"]),
    replies=("text",),
    read_only=True,
)
ASK = Tool(
    "ask_space",
    "Get a space's instructions and what fits a query. Budget is in tokens.",
    {"id": INTEGER, "query": STRING, "budget": INTEGER},
    lambda reply: str(reply["text"]),
    required=("id",),
    replies=("text",),
    read_only=True,
)


def listed(spaces: Iterable[Json]) -> Json:
    lines = [
        inert(f"- [{space['id']}] {space['name']} ({space['owner']}) {space['description']}")
        for space in islice(spaces, limits.LISTED_TO_AGENT + 1)
    ]
    if lines[limits.LISTED_TO_AGENT :]:
        lines[-1] = "Older spaces are not listed. Ask the user for the id of one."
    return {"text": block(lines) or "No space is open to this token."}


def answered(answer: Json) -> Json:
    """Only the text: some agents show the model the whole reply, which would undo the budget."""
    return {"text": answer["text"] or "Nothing fits in this budget. Raise it."}


def list_locally(workspace: Workspace, arguments: Json) -> Json:
    return listed(workspace.portal.listing("/spaces"))


def ask_locally(workspace: Workspace, arguments: Json) -> Json:
    return answered(workspace.portal.post(f"/spaces/{arguments['id']}/ask", arguments))
