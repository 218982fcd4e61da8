import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="FileDigest",
            fields=[
                ("stamp", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("sha256", models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Episode",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("root", models.TextField()),
                ("description", models.JSONField()),
                ("files", models.JSONField()),
                ("content", models.CharField(max_length=64)),
                ("digest", models.CharField(max_length=64)),
                ("group", models.TextField(blank=True)),
                ("replaced", models.BooleanField(default=False)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="episodes",
                        to="accounts.project",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["project", "name"], name="episodes_ep_project_25e262_idx"),
                    models.Index(fields=["content"], name="episodes_ep_content_fcecc7_idx"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("project", "digest"), name="one_episode_per_digest"
                    )
                ],
            },
        ),
    ]
