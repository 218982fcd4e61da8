from importlib import import_module

from django.apps import apps

from batches.models import Line
from keepset.cli.boot import finish_upgrade
from reports.exports.selection import Filters, select


def test_episodes_older_than_lines_are_exported_without_waiting_for_a_worker(world):
    [kept] = world.add("good", label="keep,")
    world.run()
    Line.objects.all().delete()
    import_module("batches.migrations.0003_owe_lines").owe_lines(apps, None)
    finish_upgrade()
    assert [line.name for line in select(world.project, Filters()).lines] == [kept]
