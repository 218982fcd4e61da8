from itertools import groupby
from operator import itemgetter

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from reviews.opinions import write_opinions


def note_opinions(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    alias = editor.connection.alias
    settled = apps.get_model("reviews", "Review").objects.using(alias).exclude(outcome=None)
    said = (
        apps.get_model("judgments", "Judgment")
        .objects.using(alias)
        .filter(assignment__then="review.settle", assignment__subject__in=settled.values("pk"))
    )
    rows = said.order_by("assignment__subject", "pk").values_list(
        "assignment__subject", "judge", "content"
    )
    for review, heard in groupby(rows, itemgetter(0)):
        if opinions := write_opinions(row[1:] for row in heard):
            settled.filter(pk=review).update(opinions=opinions)


class Migration(migrations.Migration):
    dependencies = [
        ("episodes", "0008_page_queries"),
        ("judgments", "0007_page_queries"),
        ("reviews", "0007_random_gold"),
        ("rubrics", "0002_clarifications"),
    ]

    operations = [
        migrations.AddField(
            model_name="review",
            name="opinions",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("outcome__isnull", False)),
                fields=["rubric", "episode", "outcome"],
                name="reviews_settled",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("purpose", "no_panel"), ("withdrawn", False)),
                fields=["outcome", "then", "subject"],
                name="reviews_for_want_of_a_panel",
            ),
        ),
        migrations.RunPython(note_opinions, migrations.RunPython.noop),
    ]
