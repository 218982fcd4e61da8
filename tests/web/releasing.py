"""A project whose panel has decided a second batch, so that a release is due."""

from batches.models import Batch
from evaluators.models import EvaluatorVersion
from tests import daily
from tests.snapshots import remembered

MARKUP = '<b onclick="x">&'


@remembered
def two_days(world):
    daily.first_day(world, good=27, bad=23)
    daily.record(world, good=36, bad=8)
    while daily.label(world):
        pass
    Batch.objects.update(name=MARKUP)
    EvaluatorVersion.objects.update(name=MARKUP)
