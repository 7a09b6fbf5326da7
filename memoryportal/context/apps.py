from django.apps import AppConfig


class ContextConfig(AppConfig):
    name = "memoryportal.context"

    def ready(self) -> None:
        from policies.views.navigation import Item, register
        from policies.vocabulary import Right

        item = Item("Context", "chart-bar", "repository-context", Right.READ_FACTS, order=20)
        register("repository", item)
