from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("batches", "0012_deliveries"), ("audits", "0004_no_spot_checks")]
    operations = [
        migrations.RemoveIndex("intake", "intakes_by_lot"),
        migrations.RemoveField("intake", "lot"),
        migrations.RemoveField("intake", "voted_keep"),
    ]
