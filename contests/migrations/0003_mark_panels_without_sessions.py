from typing import Any

from django.db import migrations


def mark_panels_without_sessions(apps: Any, _: Any) -> None:
    """Their gold was tested as if each episode were a session of its own."""
    sealed = apps.get_model("contests", "RoundGold").objects.filter(
        pool="sealed", round__population=""
    )
    rounds = set()
    for row in sealed.filter(gold__episode__group="").select_related("gold__episode"):
        first = row.gold.episode
        while first.original:
            first = first.original
        if not first.group:
            rounds.add(row.round_id)
    apps.get_model("contests", "Panel").objects.filter(round__in=rounds).update(lacks_sessions=True)


class Migration(migrations.Migration):
    dependencies = [("contests", "0002_voidings"), ("episodes", "0004_former_places")]

    operations = [migrations.RunPython(mark_panels_without_sessions, migrations.RunPython.noop)]
