from django.apps import AppConfig, apps
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate

from audit.sentences import Action, Category

SENTENCES = {
    "site.backup": Action(Category.EXPORT, "{actor} backed up the whole portal"),
    "site.restore": Action(
        Category.ADMINISTRATION, "{actor} restored the portal from a backup made at {made_at}"
    ),
    "memory.grace": Action(
        Category.POLICY,
        "After an outage or a restore, {kind} got {days:day|days} of grace: {count} in all",
    ),
    "site.accept_key": Action(
        Category.ADMINISTRATION, "{actor} moved the portal to another secret key"
    ),
}


class OperationsConfig(AppConfig):
    name = "memoryportal.operations"

    def ready(self) -> None:
        from django_q.signals import post_execute_in_worker, pre_execute

        from audit import sentences
        from memoryportal.operations import outages, tasks
        from policies.views.navigation import Item, register

        sentences.register(SENTENCES)
        register("site", Item("Status", "activity", url_name="site-status", order=70))
        connection_created.connect(outages.limit_waiting)
        pre_execute.connect(outages.make_up_for_outage)
        post_execute_in_worker.connect(tasks.withhold_error_text)
        post_migrate.connect(tasks.create_schedules, sender=apps.get_app_config("django_q"))
