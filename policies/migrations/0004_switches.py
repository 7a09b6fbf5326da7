from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("policies", "0003_device_code")]

    operations = [
        migrations.AddField("repository", "index", models.BooleanField(default=False)),
        migrations.AddField("user", "upload_sessions", models.BooleanField(default=False)),
    ]
