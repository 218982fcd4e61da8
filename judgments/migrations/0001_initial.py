import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("episodes", "0001_initial"),
        ("rubrics", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Pulse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
                ("resumed_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("public_id", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("expert", "Expert"),
                            ("evaluator", "Evaluator"),
                            ("import", "Import"),
                            ("trainee", "Trainee"),
                        ],
                        max_length=10,
                    ),
                ),
                ("judge", models.CharField(blank=True, max_length=64)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("spare", "Spare"),
                            ("open", "Open"),
                            ("held", "Held"),
                            ("answered", "Answered"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("position", models.CharField(max_length=64)),
                ("priority", models.IntegerField(default=0)),
                ("leased_at", models.DateTimeField(null=True)),
                ("leased_until", models.DateTimeField(null=True)),
                ("deadline", models.DateTimeField(null=True)),
                ("held_answer", models.JSONField(null=True)),
                ("held_seconds", models.FloatField(null=True)),
                ("held_until", models.DateTimeField(null=True)),
                ("offered_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ("then", models.CharField(max_length=100)),
                ("subject", models.BigIntegerField()),
                (
                    "episode",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="assignments",
                        to="episodes.episode",
                    ),
                ),
                (
                    "rubric",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="rubrics.rubricversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Judgment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("expert", "Expert"),
                            ("evaluator", "Evaluator"),
                            ("import", "Import"),
                            ("trainee", "Trainee"),
                        ],
                        max_length=10,
                    ),
                ),
                ("judge", models.CharField(max_length=64)),
                ("verdict", models.CharField(max_length=10)),
                ("content", models.JSONField()),
                ("error", models.CharField(blank=True, max_length=40)),
                ("seconds", models.FloatField(null=True)),
                ("cost_usd", models.FloatField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "assignment",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="judgments.assignment",
                    ),
                ),
                (
                    "episode",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="judgments",
                        to="episodes.episode",
                    ),
                ),
                (
                    "rubric",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="rubrics.rubricversion",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                fields=["then", "subject", "state"], name="judgments_a_then_da5136_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                fields=["source", "state", "-priority", "position"],
                name="judgments_a_source_7cb356_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["judge", "state"], name="judgments_a_judge_e37b5e_idx"),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["state", "deadline"], name="judgments_a_state_76cbe7_idx"),
        ),
        migrations.AddIndex(
            model_name="judgment",
            index=models.Index(fields=["judge", "created_at"], name="judgments_j_judge_c653b1_idx"),
        ),
    ]
