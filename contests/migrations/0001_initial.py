import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("evaluators", "0001_initial"),
        ("records", "0002_append_only"),
        ("reviews", "0001_initial"),
        ("rubrics", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Round",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("public_id", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("name", models.CharField(blank=True, max_length=100)),
                ("population", models.CharField(blank=True, max_length=64)),
                ("classes", models.JSONField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "taking entries"),
                            ("waiting", "closed, and waiting for the customer"),
                            ("ranking", "closed, with runs still going"),
                            ("sealed", "judging sealed gold"),
                            ("certified", "a panel is certified"),
                            ("nobody_qualified", "nobody qualified"),
                            ("gold_spent", "another round opened its sealed gold"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="open",
                        max_length=20,
                    ),
                ),
                ("waits_because", models.TextField(blank=True)),
                ("seats", models.PositiveSmallIntegerField(default=3)),
                ("closes_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("run_within", models.DurationField(null=True)),
                ("attempts", models.PositiveSmallIntegerField(default=3)),
                ("seats_per_builder", models.PositiveSmallIntegerField(default=1)),
                ("open_to_all", models.BooleanField(default=False)),
                ("admits_new_versions", models.BooleanField(default=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "invited",
                    models.ManyToManyField(related_name="invitations", to=settings.AUTH_USER_MODEL),
                ),
                (
                    "record",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="records.record",
                    ),
                ),
                (
                    "rubric",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rounds",
                        to="rubrics.rubricversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Panel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("content", models.JSONField()),
                (
                    "drop_off",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="records.record",
                    ),
                ),
                (
                    "keep_off",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="records.record",
                    ),
                ),
                (
                    "round",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="panel",
                        to="contests.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RoundGold",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "pool",
                    models.CharField(
                        choices=[
                            ("training", "Training"),
                            ("ranking", "Ranking"),
                            ("sealed", "Sealed"),
                            ("retired", "Retired"),
                        ],
                        max_length=10,
                    ),
                ),
                ("group", models.TextField()),
                (
                    "gold",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rounds",
                        to="reviews.gold",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="gold",
                        to="contests.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Candidate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("public_id", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("scored", "Scored"),
                            ("void", "spoiled by a fault of ours"),
                        ],
                        default="running",
                        max_length=10,
                    ),
                ),
                ("withdrawn", models.BooleanField(default=False)),
                ("scorecard", models.JSONField(null=True)),
                ("failed_bars", models.JSONField(default=list)),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="entries",
                        to="evaluators.evaluatorversion",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="candidates",
                        to="contests.round",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("state", "void"), _negated=True),
                        fields=("round", "version"),
                        name="one_entry",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Seat",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "panel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="seats",
                        to="contests.panel",
                    ),
                ),
                (
                    "unseated",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="records.record",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="seats",
                        to="evaluators.evaluatorversion",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("panel", "version"), name="one_seat")
                ],
            },
        ),
    ]
