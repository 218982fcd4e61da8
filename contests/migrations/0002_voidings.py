import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("contests", "0001_initial"),
        ("records", "0003_rotation"),
    ]

    operations = [
        migrations.AddField(
            model_name="panel",
            name="lacks_sessions",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="seat",
            name="builder_left",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="Voiding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "cause",
                    models.CharField(
                        choices=[
                            (
                                "gold_corrected",
                                "Gold that certified the panel has since been corrected",
                            ),
                            ("audits", "Audits have ended the panel's automation"),
                            (
                                "builder_left",
                                "A builder has left, and the other seats make no quorum",
                            ),
                            (
                                "erased",
                                "Footage in the weights of the certified panel has been erased",
                            ),
                            ("upgrade", "An upgrade has changed the certified panel's code"),
                            (
                                "no_sessions",
                                "Gold that names no sessions cannot speak for later batches",
                            ),
                            ("rubric_changed", "The rubric has changed"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "panel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="voidings",
                        to="contests.panel",
                    ),
                ),
                (
                    "record",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="records.record",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("panel", "cause"), name="one_voiding")
                ],
            },
        ),
    ]
