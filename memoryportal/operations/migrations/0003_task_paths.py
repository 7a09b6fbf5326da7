"""The tasks that build code indexes have moved, and django-q2 stores a task by its path."""

from typing import Any

from django.core.signing import BadSignature
from django.db import migrations
from django_q.signing import SignedPackage

OLD, NEW = "memoryportal.context.tasks.", "memoryportal.code_search.tasks."


def move_tasks(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model("django_q", model).objects.using(schema_editor.connection.alias)

    # Every schedule is created anew after the migrations.
    rows("Schedule").filter(func__startswith=OLD).delete()
    for result in rows("Task").filter(func__startswith=OLD).values("pk", "func"):
        rows("Task").filter(pk=result["pk"]).update(func=result["func"].replace(OLD, NEW))
    for queued in rows("OrmQ"):
        try:
            task = SignedPackage.loads(queued.payload)
        except BadSignature:
            continue  # The secret key is wrong, which the start reports after it has migrated.
        if task["func"].startswith(OLD):
            task["func"] = task["func"].replace(OLD, NEW)
            queued.payload = SignedPackage.dumps(task)
            queued.save(update_fields=["payload"])


class Migration(migrations.Migration):
    dependencies = [("operations", "0002_audit_stream"), ("django_q", "0018_task_success_index")]
    operations = [migrations.RunPython(move_tasks, migrations.RunPython.noop)]
