"""Measuring an intake's episode, and drawing from the same pass what its panel will ask to see."""

import time
from functools import lru_cache
from typing import Any

from django.conf import settings

from batches.models import Batch, Intake
from contests.queries import serving_panel
from contests.seating import seating
from evaluators.actions import JUDGE
from evaluators.evidence.pictures import Wanted
from evaluators.queries import runnable
from evaluators.showing import measure_for
from jobs.heartbeats import is_served_here
from jobs.models import Job, Queue

# An outlook that is out of date costs a little time, and changes no result.
OUTLOOK_S = 5
# The stills of one episode, which are held in memory until it has been measured.
MOST_BYTES = 64_000_000
# Of the media cache. The pictures take about as much again as their stills.
STILLS_SHARE = 0.25


def measure(intake: Intake) -> dict[str, Any]:
    batch = intake.batch
    return measure_for(
        intake.episode, *_outlook(batch, batch.public_id, time.monotonic() // OUTLOOK_S)
    )


@lru_cache(maxsize=32)
def _outlook(batch: Batch, *_: object) -> tuple[frozenset[Wanted], int]:
    """The pictures to draw for each episode of a batch, and the bytes that its stills may take."""
    if batch.awaits_round or not is_served_here(Queue.JUDGE):
        return frozenset(), 0
    if (panel := serving_panel(batch.rubric, batch.population)) is None:
        return frozenset(), 0
    versions = [seat.version for seat in seating(panel).seated if not seat.version.builder_run]
    found = (runnable(batch.rubric.project_id, version.digest) for version in versions)
    if not (wanted := frozenset(picture for one in found if one for picture in one[0].pictures())):
        return wanted, 0
    # When measuring runs far ahead of judging, pictures would be evicted before they were seen.
    waiting = Job.objects.filter(task=JUDGE).count() / len(versions)
    return wanted, int(
        min(settings.KEEPSET_CACHE_GB * 1e9 * STILLS_SHARE / (waiting + 1), MOST_BYTES)
    )
