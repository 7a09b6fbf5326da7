from django.apps import AppConfig


class CodeSearchConfig(AppConfig):
    name = "memoryportal.code_search"

    def ready(self) -> None:
        from facts.mirrors.syncing import refs_moved
        from memoryportal.code_search import api, searching, tasks
        from memoryportal.code_search.models import CodeIndex
        from memoryportal.mcp import registry
        from memoryportal.protocol.search_tools import SEARCH
        from policies import cascade
        from policies.actions.policy import policy_changed
        from policies.views.navigation import Item, register
        from policies.vocabulary import Right

        registry.register(registry.ServerTool(SEARCH, api.search_code, searching.has_any_index))
        item = Item("Code search", "code", "repository-search", Right.READ_FACTS, order=22)
        register("repository", item)
        cascade.register(CodeIndex, lambda rows: [(rows.count(), "code index", "code indexes")])
        refs_moved.connect(tasks.on_fetch)
        policy_changed.connect(tasks.on_policy_change)
