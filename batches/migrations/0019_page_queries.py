from importlib import import_module

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

triggers = import_module("batches.migrations.0017_total_triggers")
# The totals by task now tell more apart. The next sweep folds these changes into all the cuts.
RECOUNT = ["DELETE FROM batches_total", triggers.append("s", "", f"FROM {triggers.SUMMARIES} s")]


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_barred_tokens"),
        ("batches", "0018_page_speed"),
        ("contests", "0004_qualifying"),
        ("episodes", "0008_page_queries"),
        ("evaluators", "0008_builders_shares"),
        ("rubrics", "0002_clarifications"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="AdviceReading",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("extent", models.CharField(max_length=64)),
            ],
        ),
        migrations.AddIndex(
            model_name="intake",
            index=models.Index(fields=["batch", "episode", "gates"], name="intakes_counted"),
        ),
        migrations.AddIndex(
            model_name="intake",
            index=models.Index(
                condition=models.Q(("certified", True)),
                fields=["batch", "certified", "panel"],
                name="intakes_certified",
            ),
        ),
        migrations.AddIndex(
            model_name="intakesummary",
            index=models.Index(
                condition=models.Q(("verdict", "rework")),
                fields=["project", "verdict", "name"],
                name="summaries_to_rework",
            ),
        ),
        migrations.AddField(
            model_name="advicereading",
            name="batch",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="batches.batch",
            ),
        ),
        migrations.AddField(
            model_name="advicereading",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="advicereading",
            name="version",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="evaluators.evaluatorversion",
            ),
        ),
        migrations.AddConstraint(
            model_name="advicereading",
            constraint=models.UniqueConstraint(
                fields=("batch", "version", "person"), name="one_reading"
            ),
        ),
        migrations.RunSQL(RECOUNT, RECOUNT),
    ]
