from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("reports", "0003_packed")]
    operations = [
        migrations.AlterModelTable("Rejudging", "batches_rejudging"),
        migrations.SeparateDatabaseAndState(state_operations=[migrations.DeleteModel("Rejudging")]),
    ]
