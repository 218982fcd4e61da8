import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("episodes", "0005_checksums"),
        ("reviews", "0003_page_indexes"),
    ]

    operations = [
        migrations.CreateModel(
            name="LabelRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField(db_index=True)),
                ("root", models.TextField()),
                ("said", models.CharField(max_length=64)),
                ("detail", models.CharField(blank=True, max_length=64)),
                ("file", models.CharField(max_length=64)),
                ("file_name", models.TextField()),
                ("given_at", models.DateTimeField(auto_now=True)),
                (
                    "episode",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="episodes.episode",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("episode", "name", "said"), name="one_label_row"
                    )
                ],
            },
        ),
    ]
