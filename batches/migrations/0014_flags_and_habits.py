from typing import Any

from django.db import migrations, models

BATCH: Any = models.OneToOneField(
    "batches.batch", models.CASCADE, primary_key=True, serialize=False, related_name="habits"
)
HABITS: list[Any] = [
    ("batch", BATCH),
    ("found", models.JSONField()),
    ("measured", models.PositiveIntegerField()),
    ("sampled", models.PositiveIntegerField()),
]
FLAGS = ["project", "flags", "decided_by", "verdict", "current", "batch", "intake", "badness"]


class Migration(migrations.Migration):
    """A sweep fills both in for the batches that are there."""

    dependencies = [("batches", "0013_no_lots")]
    operations = [
        migrations.AddField("intakesummary", "flags", models.TextField(null=True)),
        migrations.AddIndex("intakesummary", models.Index(fields=FLAGS, name="lines_by_flags")),
        migrations.CreateModel("BatchHabits", HABITS),
    ]
