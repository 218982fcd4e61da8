from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("audits", "0003_from_lots")]
    operations = [migrations.DeleteModel("SpotCheck")]
