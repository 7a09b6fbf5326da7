"""The sidebar entries of the pages about memories."""

from facts.views.queue import queue_length
from policies.views.navigation import Item, register
from policies.vocabulary import Right


def register_entries() -> None:
    for item in (
        Item("Facts", "bulb", "/facts", Right.READ_FACTS, 10),
        Item("Review queue", "inbox", "/queue", Right.CURATE_FACTS, 12, queue_length),
        Item("Try a recall", "sparkles", "/recall", Right.READ_FACTS, 14),
        Item("Review a change", "git-pull-request", "/review", Right.READ_FACTS, 16),
        Item("Mirror", "git-branch", "/mirror", Right.READ_FACTS, 90),
    ):
        register("repository", item)
    billed = Item("Preferences", "user-heart", "/preferences", Right.GOVERN_PREFERENCES, 65)
    register("organization", billed)
    register("enterprise", billed)
    register("settings", Item("Preferences", "user-heart", "/settings/preferences", order=10))
