import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("batches", "0007_page_indexes"),
    ]

    operations = [
        migrations.AddField(
            model_name="decision",
            name="restates",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="batches.decision",
            ),
        ),
    ]
