from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("submissions", "0004_release_alone")]

    operations = [
        migrations.AddField(
            model_name="submission",
            name="videos",
            field=models.CharField(blank=True, default="", max_length=10),
        ),
    ]
