from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_installation"),
        ("episodes", "0004_former_places"),
        ("records", "0003_rotation"),
    ]

    operations = [
        migrations.AddField(
            model_name="episode",
            name="checksum",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name="episode",
            name="streams",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="formerplace",
            name="name",
            field=models.TextField(default=""),
            preserve_default=False,
        ),
        migrations.AddIndex(
            model_name="episode",
            index=models.Index(fields=["checksum"], name="episodes_ep_checksu_bcf338_idx"),
        ),
    ]
