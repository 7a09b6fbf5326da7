import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("fingerprint", models.CharField(max_length=64)),
                ("created_at", models.DateTimeField()),
                ("agent", models.TextField(blank=True)),
                ("ref", models.TextField(blank=True)),
                ("title", models.TextField()),
                ("goals", models.TextField(blank=True)),
                ("actions", models.TextField(blank=True)),
                ("details", models.TextField(blank=True)),
                ("next_steps", models.TextField(blank=True)),
                ("files", models.JSONField(default=list)),
                ("digests", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=100)),
                ("is_resumable", models.BooleanField()),
                ("is_idle", models.BooleanField(default=False)),
                ("repository_name", models.CharField(blank=True, max_length=201)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_used_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("checkpoint_count", models.PositiveIntegerField(default=0)),
                ("checkpoint_bytes", models.PositiveIntegerField(default=0)),
                ("title", models.TextField(blank=True)),
                ("agent", models.TextField(blank=True)),
                ("plan", models.TextField(blank=True)),
                ("artifacts", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Term",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.BigIntegerField()),
                ("is_passing", models.BooleanField(default=False)),
            ],
        ),
    ]
