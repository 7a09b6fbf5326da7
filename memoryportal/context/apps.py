from django.apps import AppConfig, apps
from django.db.models.signals import post_migrate


class ContextConfig(AppConfig):
    name = "memoryportal.context"

    def ready(self) -> None:
        from facts.mirrors.syncing import refs_moved
        from memoryportal.context import api, tasks, tools
        from memoryportal.context.index.searching import has_any_index
        from memoryportal.context.spaces.wiring import register_spaces
        from memoryportal.mcp import registry
        from policies.actions.policy import policy_changed

        registry.register(registry.ServerTool(tools.SEARCH, api.search_code, has_any_index))
        register_spaces()
        refs_moved.connect(tasks.on_fetch)
        policy_changed.connect(tasks.on_policy_change)
        post_migrate.connect(tasks.create_schedule, sender=apps.get_app_config("django_q"))
