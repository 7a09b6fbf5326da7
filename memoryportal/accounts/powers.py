"""What an agent's token allows, in the words of the pages on which a user grants one."""

from typing import NamedTuple

from memoryportal.mcp import registry
from policies import resolve
from policies.vocabulary import Kind


class Power(NamedTuple):
    kind: Kind
    text: str


READ_FACTS = Power(Kind.FACTS, "Recall facts, and read the code of your repositories")
WRITE_FACTS = Power(Kind.FACTS, "Store, correct and vote on facts in your name")
PREFERENCES = Power(Kind.PREFERENCES, "Read, change and delete your preferences")
SESSIONS = Power(Kind.SESSIONS, "Read, change and delete your private sessions")
SHARED_SPACES = Power(Kind.FACTS, "Read the spaces that are shared with you")
# A user's own spaces are open to the same surfaces as their preferences.
OWN_SPACES = Power(Kind.PREFERENCES, "Read your own spaces")

# Every tool needs a line here, or the pages fail.
OF_TOOLS = {
    "recall_memories": [READ_FACTS, PREFERENCES],
    "store_memory": [WRITE_FACTS, PREFERENCES],
    "vote_memory": [WRITE_FACTS, PREFERENCES],
    "review_change": [READ_FACTS],
    "search_code": [READ_FACTS],
    "list_spaces": [SHARED_SPACES, OWN_SPACES],
    "ask_space": [SHARED_SPACES, OWN_SPACES],
    "save_checkpoint": [SESSIONS],
    "resume_session": [SESSIONS],
}


def powers_of(surface: str) -> list[str]:
    """Returns the most that a token of this surface can do. Roles and policy may allow less."""
    powers = dict.fromkeys(power for name in registry.REGISTERED for power in OF_TOOLS[name])
    in_order = sorted(powers, key=lambda power: Kind.values.index(power.kind))
    return [power.text for power in in_order if resolve.surface_uses(surface, power.kind)]
