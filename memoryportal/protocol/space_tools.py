"""Definitions of the two MCP tools for spaces, and their replies."""

from collections.abc import Iterable
from itertools import islice

from facts.delivery.text import block, inert
from facts.types import Json
from memoryportal.protocol.tools import INTEGER, STRING, Tool

LISTED_TO_AGENT = 100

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


def list_reply(spaces: Iterable[Json]) -> Json:
    """The reply of list_spaces: one line for each space, up to the limit."""
    lines = [
        inert(f"- [{space['id']}] {space['name']} ({space['owner']}) {space['description']}")
        for space in islice(spaces, LISTED_TO_AGENT + 1)
    ]
    if lines[LISTED_TO_AGENT:]:
        lines[-1] = "Older spaces are not listed. Ask the user for the id of one."
    return {"text": block(lines) or "No space is open to this token."}


def ask_reply(answer: Json) -> Json:
    """Only the text: some agents show the model the whole reply, which would undo the budget."""
    return {"text": answer["text"] or "Nothing fits in this budget. Raise it."}
