import django.db.models.deletion
import django.db.models.functions.text
from django.conf import settings
from django.db import migrations, models

import memoryportal.spaces.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("context", "0001_initial"),
        ("policies", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="codeindex",
            name="repository",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="code_index",
                to="policies.repository",
            ),
        ),
        migrations.AddField(
            model_name="indexedfile",
            name="index",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="files",
                to="context.codeindex",
            ),
        ),
        migrations.AddField(
            model_name="passage",
            name="file",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="passages",
                to="context.indexedfile",
            ),
        ),
        migrations.AddField(
            model_name="source",
            name="repository",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=memoryportal.spaces.models.forget_place,
                related_name="space_sources",
                to="policies.repository",
            ),
        ),
        migrations.AddField(
            model_name="sourcepassage",
            name="source",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="passages",
                to="context.source",
            ),
        ),
        migrations.AddField(
            model_name="space",
            name="organization",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="spaces",
                to="policies.organization",
            ),
        ),
        migrations.AddField(
            model_name="space",
            name="user",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="spaces",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="source",
            name="space",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="sources",
                to="context.space",
            ),
        ),
        migrations.AddField(
            model_name="spacegroupgrant",
            name="content_object",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="group_grants",
                to="context.space",
            ),
        ),
        migrations.AddField(
            model_name="spacegroupgrant",
            name="group",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.group"),
        ),
        migrations.AddField(
            model_name="spacegroupgrant",
            name="permission",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="auth.permission"
            ),
        ),
        migrations.AddField(
            model_name="spaceusergrant",
            name="content_object",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="user_grants",
                to="context.space",
            ),
        ),
        migrations.AddField(
            model_name="spaceusergrant",
            name="permission",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="auth.permission"
            ),
        ),
        migrations.AddField(
            model_name="spaceusergrant",
            name="user",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddConstraint(
            model_name="space",
            constraint=models.CheckConstraint(
                condition=models.Q(("organization", None), ("user", None), _connector="XOR"),
                name="space_has_one_owner",
            ),
        ),
        migrations.AddConstraint(
            model_name="space",
            constraint=models.UniqueConstraint(
                models.F("organization"),
                django.db.models.functions.text.Lower("name"),
                name="space_name_is_unique_for_organization",
                violation_error_message="Its owner has a space of that name already. Choose another.",
            ),
        ),
        migrations.AddConstraint(
            model_name="space",
            constraint=models.UniqueConstraint(
                models.F("user"),
                django.db.models.functions.text.Lower("name"),
                name="space_name_is_unique_for_user",
                violation_error_message="Its owner has a space of that name already. Choose another.",
            ),
        ),
        migrations.AlterUniqueTogether(
            name="spacegroupgrant",
            unique_together={("group", "permission", "content_object")},
        ),
        migrations.AlterUniqueTogether(
            name="spaceusergrant",
            unique_together={("user", "permission", "content_object")},
        ),
    ]
