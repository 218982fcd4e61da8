from typing import Any

from django.conf import settings
from django.db import migrations
from django.db.migrations import AlterField
from django.db.models import CASCADE, PROTECT, BigAutoField, ForeignKey, Index, OneToOneField

KEY: dict[str, Any] = {"primary_key": True, "serialize": False}
RANKED = ["batch", "version", "sort_key", "latest", "episode", "verdict", "captions", "flagged"]
REJUDGING: list[Any] = [
    ("id", BigAutoField(auto_created=True, verbose_name="ID", **KEY)),
    ("batch", ForeignKey("batches.batch", CASCADE, "+")),
    ("rubric", ForeignKey("rubrics.rubricversion", CASCADE, "+")),
    ("asked_by", ForeignKey(settings.AUTH_USER_MODEL, PROTECT, "+")),
]
JUDGMENT: Any = OneToOneField("judgments.judgment", CASCADE, related_name="advice_summary", **KEY)
INTAKE: Any = OneToOneField("batches.intake", CASCADE, related_name="summary", **KEY)


class Migration(migrations.Migration):
    dependencies = [("batches", "0010_short_task_names"), ("reports", "0004_give_up_rejudging")]
    operations = [
        # Its table is there already.
        migrations.SeparateDatabaseAndState([], [migrations.CreateModel("Rejudging", REJUDGING)]),
        migrations.RenameModel("Line", "IntakeSummary"),
        migrations.RenameModel("AdviceLine", "AdviceSummary"),
        migrations.RemoveIndex("advicesummary", "advice_ranked"),
        migrations.RenameField("advicesummary", "standing", "sort_key"),
        migrations.AddIndex(
            "advicesummary", Index(fields=[*RANKED, "judgment"], name="advice_ranked")
        ),
        AlterField("advicesummary", "judgment", JUDGMENT),
        AlterField("intakesummary", "intake", INTAKE),
        AlterField("intakesummary", "batch", ForeignKey("batches.batch", CASCADE, "summaries")),
        AlterField(
            "intakesummary", "project", ForeignKey("accounts.project", CASCADE, "summaries")
        ),
    ]
