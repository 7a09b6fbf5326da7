from typing import Any

from django.db import migrations, models


def allow_for_the_inactive(apps: Any, schema_editor: Any) -> None:
    # Who deactivated these accounts was not stored, and so far the provider could reactivate all.
    people = apps.get_model("accounts", "ProvisionedUser").objects
    people.filter(user__is_active=False).update(may_reactivate=True)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial")]

    operations = [
        migrations.AddField(
            "provisioneduser", "may_reactivate", models.BooleanField(default=False)
        ),
        migrations.RunPython(allow_for_the_inactive, migrations.RunPython.noop),
    ]
