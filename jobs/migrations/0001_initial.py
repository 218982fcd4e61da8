import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("task", models.CharField(max_length=100)),
                ("subject", models.BigIntegerField()),
                ("project", models.BigIntegerField(db_index=True)),
                (
                    "queue",
                    models.CharField(
                        choices=[
                            ("decode", "Bound by the processor"),
                            ("judge", "Waits on evaluators"),
                            ("decide", "Short database work"),
                        ],
                        max_length=10,
                    ),
                ),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ("failures", models.PositiveSmallIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["queue", "due_at"], name="jobs_job_queue_f9d084_idx")
                ],
            },
        ),
    ]
