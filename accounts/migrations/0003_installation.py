from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_passes")]

    operations = [
        migrations.CreateModel(
            name="Installation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("secret_key_mark", models.CharField(max_length=64)),
            ],
        ),
    ]
