from django.apps.registry import Apps
from django.db import migrations, models

from episodes.passes import footage_of

AT_ONCE = 500


def name_footage(apps: Apps, _: object) -> None:
    episodes, last = apps.get_model("episodes", "Episode").objects, 0
    rows = episodes.only("description", "streams").order_by("pk")
    while some := list(rows.filter(pk__gt=last)[:AT_ONCE]):
        for one in some:
            one.footage = footage_of(one.description, one.streams)
        episodes.bulk_update(some, ["footage"])
        last = some[-1].pk


class Migration(migrations.Migration):
    dependencies = [("episodes", "0006_name_former_places")]

    operations = [
        migrations.AddField(
            "episode",
            "footage",
            models.CharField(blank=True, db_default="", default="", max_length=64),
        ),
        migrations.AddIndex("episode", models.Index(fields=["footage"], name="by_footage")),
        migrations.RunPython(name_footage, migrations.RunPython.noop),
    ]
