import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_barred_tokens"),
        ("batches", "0011_summaries"),
        ("records", "0003_rotation"),
    ]

    operations = [
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
                ("size", models.PositiveIntegerField()),
                ("level", models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name="Shortlist",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("evaluators", models.JSONField(null=True)),
                ("changed_at", models.DateTimeField(null=True)),
                ("saves_sealed", models.BooleanField(default=False)),
                ("unfitted", models.JSONField(default=list)),
                ("considered", models.CharField(blank=True, max_length=64)),
            ],
        ),
        migrations.AddField(
            model_name="batch",
            name="awaits_round",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="batch",
            name="fresh_level",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="batch",
            name="released_alone",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="intake",
            name="certified",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="intake",
            name="clock",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="intake",
            name="left_at",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="intake",
            name="panel_verdict",
            field=models.CharField(max_length=10, null=True),
        ),
        migrations.AddField(
            model_name="intakesummary",
            name="proof",
            field=models.CharField(
                blank=True,
                choices=[("certificate", "Certificate"), ("release", "Release")],
                max_length=12,
            ),
        ),
        migrations.AlterField(
            model_name="intake",
            name="sent_for",
            field=models.CharField(
                blank=True,
                choices=[
                    ("no_panel", "no panel is seated"),
                    ("unknown_gate", "a hard gate could not run"),
                    ("no_consensus", "the panel reached no consensus"),
                    ("reserved", "a reason is reserved for experts"),
                    ("audit", "drawn for a fresh audit"),
                    ("gold", "drawn for gold"),
                    ("release", "drawn for a release"),
                    ("recall", "the panel's decision was recalled"),
                    ("correction", "its gold was wrong"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="delivery",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="deliveries",
                to="accounts.project",
            ),
        ),
        migrations.AddField(
            model_name="delivery",
            name="record",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="records.record",
            ),
        ),
        migrations.AddField(
            model_name="intake",
            name="delivery",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="intakes",
                to="batches.delivery",
            ),
        ),
        migrations.AddField(
            model_name="shortlist",
            name="project",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="shortlist",
                to="accounts.project",
            ),
        ),
    ]
