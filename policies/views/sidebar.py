"""The sidebar entries of the governance pages."""

from policies.views.navigation import Item, register
from policies.vocabulary import Right


def register_entries() -> None:
    for level in ("enterprise", "organization", "repository"):
        register(level, Item("Members", "users", "/members", Right.MANAGE_MEMBERS, 40))
        register(level, Item("Policy", "adjustments", "/policy", Right.READ_POLICY, 60))
        register(level, Item("Settings", "settings", "/settings", Right.ADMINISTER, 95))
    register(
        "enterprise", Item("Organizations", "building", "/organizations", Right.READ_POLICY, 8)
    )
    register("organization", Item("Repositories", "book", "/repositories", Right.SEE, 8))
    register("organization", Item("Teams", "users-group", "/teams", Right.MANAGE_MEMBERS, 44))
    register(
        "organization", Item("Access checker", "shield-check", "/access", Right.READ_POLICY, 48)
    )
    register("settings", Item("Memory", "brain", "/settings/memory", order=0))
    register("settings", Item("Tokens", "key", "/settings/tokens", order=35))
    register("settings", Item("Organizations", "building", "/settings/organizations", order=45))
    register("site", Item("Organizations", "building", "/site/organizations", order=40))
    register("site", Item("Enterprises", "building-skyscraper", "/site/enterprises", order=45))
