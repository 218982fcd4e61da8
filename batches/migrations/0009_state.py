from django.db import migrations, models

STATES = ("unmeasured", "waiting", "voting", "in_review", "decided", "shelved", "replaced")


class Migration(migrations.Migration):
    dependencies = [("batches", "0008_restated_decisions")]
    operations = [
        migrations.AddField(
            model_name="intake",
            name="state",
            field=models.CharField(
                choices=[(state, state.replace("_", " ").title()) for state in STATES],
                default="unmeasured",
                max_length=10,
            ),
        ),
    ]
