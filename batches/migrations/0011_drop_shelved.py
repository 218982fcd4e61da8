from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("batches", "0010_name_states")]
    operations = [migrations.RemoveField(model_name="intake", name="shelved")]
