from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("batches", "0012_short_task_names"), ("reports", "0004_give_up_rejudging")]
    model = migrations.CreateModel(
        "Rejudging",
        [
            (
                "id",
                models.BigAutoField(
                    auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                ),
            ),
            ("batch", models.ForeignKey("batches.batch", models.CASCADE, related_name="+")),
            (
                "rubric",
                models.ForeignKey("rubrics.rubricversion", models.CASCADE, related_name="+"),
            ),
            (
                "asked_by",
                models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+"),
            ),
        ],
    )
    # The table is there already.
    operations = [migrations.SeparateDatabaseAndState(state_operations=[model])]
