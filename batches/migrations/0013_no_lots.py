from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("batches", "0012_deliveries"), ("audits", "0004_no_spot_checks")]
    operations = [
        migrations.RemoveIndex("intake", "intakes_by_lot"),
        migrations.RemoveField("intake", "lot"),
        migrations.RemoveField("intake", "voted_keep"),
        migrations.RemoveIndex("intakesummary", "lines_summed"),
        migrations.AddIndex(
            "intakesummary",
            models.Index(
                fields=[
                    *("project", "batch", "verdict", "decided_by", "stage", "intake", "current"),
                    *("proof", "badness", "duration_s", "segments", "lost_s", "lost_segments"),
                ],
                name="lines_summed",
            ),
        ),
    ]
