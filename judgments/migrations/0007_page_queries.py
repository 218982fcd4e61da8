from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("episodes", "0008_page_queries"),
        ("judgments", "0006_late_answers"),
        ("rubrics", "0002_clarifications"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="assignment",
            name="queue_counted",
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                fields=["source", "state", "episode", "subject", "rubric"], name="queue_counted"
            ),
        ),
        migrations.AddIndex(
            model_name="judgment",
            index=models.Index(
                condition=models.Q(("source", "expert")),
                fields=["rubric", "source", "episode", "judge", "seconds", "assignment"],
                name="judgments_of_experts",
            ),
        ),
        migrations.AddIndex(
            model_name="judgment",
            index=models.Index(
                condition=models.Q(("error__gt", "")),
                fields=["judge", "error", "assignment"],
                name="judgments_failed",
            ),
        ),
    ]
