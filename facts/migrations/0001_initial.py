import uuid

import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="DailyCount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                (
                    "metric",
                    models.CharField(
                        choices=[("stored", "Stored"), ("used", "Used"), ("expired", "Expired")],
                        max_length=8,
                    ),
                ),
                ("surface", models.CharField(blank=True, max_length=16)),
                ("agent", models.CharField(blank=True, max_length=40)),
                ("count", models.PositiveBigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("fact", "Fact"), ("preference", "Preference")], max_length=16
                    ),
                ),
                ("subject", models.CharField(max_length=100)),
                ("fact", models.TextField()),
                ("reason", models.TextField(blank=True)),
                ("text_key", models.CharField(max_length=64)),
                ("citations", models.JSONField(blank=True, default=list)),
                ("quotes", models.JSONField(blank=True, default=list)),
                ("paths", models.TextField(blank=True)),
                ("applies_to", models.JSONField(blank=True, default=list)),
                ("inferred", models.BooleanField(default=False)),
                ("revision", models.PositiveIntegerField(default=1)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("pending", "Pending"),
                            ("replaced", "Replaced"),
                        ],
                        default="active",
                        max_length=16,
                    ),
                ),
                ("holds", models.JSONField(blank=True, default=list)),
                ("similar_ids", models.JSONField(blank=True, default=list)),
                ("pinned", models.BooleanField(default=False)),
                ("approved", models.BooleanField(default=False)),
                ("weight", models.IntegerField(default=0)),
                ("surface", models.CharField(blank=True, max_length=16)),
                ("agent", models.CharField(blank=True, max_length=40)),
                ("session", models.CharField(blank=True, max_length=100)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_used_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("state", models.CharField(default="unchecked", max_length=16)),
                ("state_key", models.CharField(blank=True, max_length=100)),
                ("held_by", models.BigIntegerField(blank=True, null=True)),
                ("client_checked_at", models.DateTimeField(blank=True, null=True)),
                ("shelf_version", models.BigIntegerField(default=0)),
            ],
            options={
                "verbose_name_plural": "memories",
            },
        ),
        migrations.CreateModel(
            name="EvidenceSet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("items", models.JSONField()),
                ("commit", models.CharField(blank=True, max_length=64)),
                (
                    "captured_by",
                    models.CharField(
                        choices=[("server", "Server"), ("client", "Client")], max_length=8
                    ),
                ),
                ("session", models.CharField(blank=True, max_length=100)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("options", models.JSONField()),
                ("sealed_file", models.TextField(blank=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("stopped", "Stopped"),
                        ],
                        default="queued",
                        max_length=8,
                    ),
                ),
                ("total", models.PositiveIntegerField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("alive_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="ImportedLine",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("line", models.PositiveIntegerField()),
                ("outcome", models.CharField(max_length=16)),
                ("detail", models.TextField(blank=True)),
                ("memory_id", models.BigIntegerField(blank=True, null=True)),
            ],
            options={
                "ordering": ["line"],
            },
        ),
        migrations.CreateModel(
            name="Mirror",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.UUIDField(default=uuid.uuid4)),
                ("url", models.CharField(max_length=500)),
                ("username", models.CharField(blank=True, max_length=200)),
                ("known_hosts", models.TextField(blank=True)),
                ("ssh_public_key", models.TextField(blank=True)),
                ("sealed_token", models.TextField(blank=True)),
                ("sealed_ssh_key", models.TextField(blank=True)),
                ("sealed_webhook_secret", models.TextField(blank=True)),
                ("generation", models.PositiveBigIntegerField(default=0)),
                ("refs_digest", models.CharField(blank=True, max_length=64)),
                ("default_branch", models.CharField(blank=True, max_length=1000)),
                ("head", models.CharField(blank=True, max_length=64)),
                ("fetched_at", models.DateTimeField(blank=True, null=True)),
                ("attempted_at", models.DateTimeField(blank=True, null=True)),
                ("error", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Rejection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text_key", models.CharField(max_length=64)),
                ("note", models.CharField(blank=True, max_length=500)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("subject", models.CharField(max_length=100)),
                ("fact", models.TextField()),
                ("reason", models.TextField(blank=True)),
                ("applies_to", models.JSONField(blank=True, default=list)),
                ("edited_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["-number"],
            },
        ),
        migrations.CreateModel(
            name="Shelf",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.UUIDField(default=uuid.uuid4)),
                ("version", models.BigIntegerField(default=0)),
                ("last_removal", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Use",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("surface", models.CharField(max_length=16)),
                ("agent", models.CharField(blank=True, max_length=40)),
                ("count", models.PositiveBigIntegerField(default=0)),
            ],
            options={
                "ordering": ["-count"],
            },
        ),
        migrations.CreateModel(
            name="Vote",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("session", models.CharField(blank=True, max_length=100)),
                (
                    "direction",
                    models.CharField(
                        choices=[("upvote", "Up"), ("downvote", "Down")], max_length=8
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
    ]
