from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("contests", "0003_mark_panels_without_sessions"),
        ("evaluators", "0004_advice_lines"),
    ]

    operations = [
        migrations.AddField(
            model_name="round",
            name="batches_then",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="round",
            name="labels_then",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="round",
            name="qualifying",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="round",
            name="versions",
            field=models.ManyToManyField(related_name="+", to="evaluators.evaluatorversion"),
        ),
        migrations.AddField(
            model_name="roundgold",
            name="weight",
            field=models.FloatField(default=1),
        ),
        migrations.AlterField(
            model_name="round",
            name="state",
            field=models.CharField(
                choices=[
                    ("open", "taking entries"),
                    ("waiting", "closed, and waiting for the customer"),
                    ("ranking", "closed, with runs still going"),
                    ("sealed", "judging sealed gold"),
                    ("certified", "a panel is certified"),
                    ("nobody_qualified", "nobody qualified"),
                    ("gold_spent", "another round opened its sealed gold"),
                    ("cancelled", "Cancelled"),
                    ("voting", "judging held-back gold"),
                    ("qualified", "a panel has qualified"),
                    ("unchanged", "the same panel has qualified again"),
                ],
                default="open",
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="voiding",
            name="cause",
            field=models.CharField(
                choices=[
                    ("gold_corrected", "Gold that certified the panel has since been corrected"),
                    ("audits", "Audits have ended the panel's automation"),
                    ("builder_left", "A builder has left, and the other seats make no quorum"),
                    ("erased", "Footage in the weights of the panel has been erased"),
                    ("upgrade", "An upgrade has changed the panel's code"),
                    ("no_sessions", "Gold that names no sessions cannot speak for later batches"),
                    ("rubric_changed", "The rubric has changed"),
                ],
                max_length=20,
            ),
        ),
    ]
