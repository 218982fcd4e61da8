import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_barred_tokens"),
        ("batches", "0014_summaries"),
        ("episodes", "0006_name_former_places"),
        ("evaluators", "0004_advice_lines"),
        ("judgments", "0006_late_answers"),
    ]

    operations = [
        migrations.AlterField(
            model_name="advicesummary",
            name="judgment",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                primary_key=True,
                related_name="advice_summary",
                serialize=False,
                to="judgments.judgment",
            ),
        ),
        migrations.AlterField(
            model_name="intakesummary",
            name="batch",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="summaries",
                to="batches.batch",
            ),
        ),
        migrations.AlterField(
            model_name="intakesummary",
            name="intake",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                primary_key=True,
                related_name="summary",
                serialize=False,
                to="batches.intake",
            ),
        ),
        migrations.AlterField(
            model_name="intakesummary",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="summaries",
                to="accounts.project",
            ),
        ),
        migrations.AddIndex(
            model_name="advicesummary",
            index=models.Index(
                fields=[
                    "batch",
                    "version",
                    "sort_key",
                    "latest",
                    "episode",
                    "verdict",
                    "captions",
                    "flagged",
                    "judgment",
                ],
                name="advice_ranked",
            ),
        ),
    ]
