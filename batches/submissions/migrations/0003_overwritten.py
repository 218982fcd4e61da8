from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("submissions", "0002_current_names")]

    operations = [
        migrations.AddField(
            model_name="submission",
            name="overwritten",
            field=models.JSONField(default=dict),
        ),
    ]
