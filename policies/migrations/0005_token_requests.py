from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("policies", "0004_switches")]

    operations = [
        migrations.AddField("token", "requests", models.IntegerField(default=0)),
        migrations.AddField("token", "requests_minute", models.IntegerField(default=0)),
    ]
