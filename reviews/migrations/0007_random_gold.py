from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0006_active_skips"),
    ]

    operations = [
        migrations.AddField(
            model_name="gold",
            name="random",
            field=models.BooleanField(default=True),
        ),
        migrations.AlterField(
            model_name="review",
            name="purpose",
            field=models.CharField(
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
    ]
