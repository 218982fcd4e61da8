from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("batches", "0013_rejudging")]
    operations = [
        migrations.RenameModel("Line", "IntakeSummary"),
        migrations.RenameModel("AdviceLine", "AdviceSummary"),
        migrations.RemoveIndex("advicesummary", "advice_ranked"),
        migrations.RenameField("advicesummary", "standing", "sort_key"),
    ]
