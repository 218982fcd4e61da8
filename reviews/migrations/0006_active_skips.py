from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("reviews", "0005_bind_labels")]
    operations = [migrations.RenameField("skip", "standing", "active")]
