from django.apps.registry import Apps
from django.db import migrations
from django.db.models import OuterRef, Subquery


def name_former_places(apps: Apps, _: object) -> None:
    """Until now an episode kept its name wherever it went."""
    episodes = apps.get_model("episodes", "Episode").objects.filter(pk=OuterRef("episode"))
    apps.get_model("episodes", "FormerPlace").objects.update(name=Subquery(episodes.values("name")))


class Migration(migrations.Migration):
    dependencies = [("episodes", "0005_checksums")]
    operations = [migrations.RunPython(name_former_places, migrations.RunPython.noop)]
