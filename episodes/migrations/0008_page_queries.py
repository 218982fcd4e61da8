from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_barred_tokens"),
        ("episodes", "0007_footage"),
        ("records", "0003_rotation"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="episode",
            index=models.Index(
                condition=models.Q(("replaced", True)), fields=["project"], name="episodes_replaced"
            ),
        ),
    ]
