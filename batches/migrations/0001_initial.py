import uuid

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("contests", "0001_initial"),
        ("episodes", "0001_initial"),
        ("judgments", "0001_initial"),
        ("records", "0002_append_only"),
        ("rubrics", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("public_id", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("name", models.TextField()),
                ("population", models.CharField(max_length=64)),
                ("worst_first", models.BooleanField(default=False)),
                (
                    "when_silent",
                    models.CharField(
                        choices=[
                            ("deadline", "wait for each vote's deadline"),
                            ("hold", "hold the batch until the seat is back"),
                            ("experts", "go on without it, sending experts what lacks a quorum"),
                        ],
                        default="deadline",
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "rubric",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="batches",
                        to="rubrics.rubricversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("verdict", models.CharField(max_length=10)),
                (
                    "decided_by",
                    models.CharField(
                        choices=[
                            ("gate", "Gate"),
                            ("panel", "Panel"),
                            ("expert", "Expert"),
                            ("import", "Import"),
                        ],
                        max_length=10,
                    ),
                ),
                ("reasons", models.JSONField()),
                ("tags", models.JSONField()),
                (
                    "judgment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="judgments.judgment",
                    ),
                ),
                (
                    "recall",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="recalled",
                        to="records.record",
                    ),
                ),
                (
                    "record",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decision",
                        to="records.record",
                    ),
                ),
                (
                    "supersedes",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="successor",
                        to="batches.decision",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Intake",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.CharField(max_length=64)),
                ("audited", models.BooleanField()),
                ("drawn", models.BooleanField(default=False)),
                (
                    "sent_for",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("no_panel", "no panel is seated"),
                            ("unknown_gate", "a hard gate could not run"),
                            ("no_consensus", "the panel reached no consensus"),
                            ("reserved", "a reason is reserved for experts"),
                            ("audit", "drawn for a fresh audit"),
                            ("gold", "drawn for gold"),
                            ("spot_check", "drawn for its lot's spot check"),
                            ("recall", "the panel's decision was recalled"),
                            ("correction", "its gold was wrong"),
                        ],
                        max_length=20,
                    ),
                ),
                ("lot", models.PositiveIntegerField(default=1)),
                ("shelved", models.BooleanField(default=False)),
                (
                    "gates",
                    models.CharField(
                        choices=[
                            ("unmeasured", "Unmeasured"),
                            ("passed", "Passed"),
                            ("failed", "Failed"),
                            ("unknown", "Unknown"),
                        ],
                        default="unmeasured",
                        max_length=10,
                    ),
                ),
                ("voted_keep", models.BooleanField(null=True)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="intakes",
                        to="batches.batch",
                    ),
                ),
                (
                    "decision",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="batches.decision",
                    ),
                ),
                (
                    "episode",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="intakes",
                        to="episodes.episode",
                    ),
                ),
                (
                    "panel",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="intakes",
                        to="contests.panel",
                    ),
                ),
                (
                    "rubric",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="intakes",
                        to="rubrics.rubricversion",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="decision",
            name="intake",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="decisions",
                to="batches.intake",
            ),
        ),
        migrations.AddIndex(
            model_name="intake",
            index=models.Index(fields=["batch", "position"], name="batches_int_batch_i_8e5358_idx"),
        ),
        migrations.AddConstraint(
            model_name="intake",
            constraint=models.UniqueConstraint(fields=("episode", "rubric"), name="one_intake"),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.UniqueConstraint(
                condition=models.Q(("supersedes", None)),
                fields=("intake",),
                name="one_first_decision",
            ),
        ),
    ]
