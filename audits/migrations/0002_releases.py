import uuid

from django.conf import settings
from django.db import migrations, models
from django.db.models import PROTECT


class Migration(migrations.Migration):
    dependencies = [
        ("audits", "0001_initial"),
        ("batches", "0012_deliveries"),
        ("records", "0003_rotation"),
        ("rubrics", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="LotRecord",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("batch", models.ForeignKey("batches.batch", PROTECT, related_name="lot_records")),
                ("record", models.OneToOneField("records.record", PROTECT, related_name="+")),
            ],
        ),
        migrations.CreateModel(
            name="Release",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("public_id", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("classes", models.JSONField()),
                ("readings", models.JSONField(default=list)),
                ("further_labels", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "delivery",
                    models.OneToOneField("batches.delivery", PROTECT, related_name="release"),
                ),
                ("rubric", models.ForeignKey("rubrics.rubricversion", PROTECT, related_name="+")),
                (
                    "begun_by",
                    models.ForeignKey(settings.AUTH_USER_MODEL, PROTECT, related_name="+"),
                ),
                (
                    "stopped_by",
                    models.ForeignKey(
                        settings.AUTH_USER_MODEL, PROTECT, null=True, related_name="+"
                    ),
                ),
            ],
        ),
    ]
