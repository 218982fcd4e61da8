"""A small project whose panel has made certified decisions, and unproved ones."""

from batches.models import Intake
from tests import daily
from tests.snapshots import remembered


@remembered
def unproved(world):
    """A certificate covers the first batch. Its panel has decided the next two as well."""
    world.enter()
    world.add_gold()
    world.certified = world.add("good", 2)
    world.run()
    world.add_gold(5)
    world.later = daily.record(world, good=10, bad=4)
    world.later += daily.record(world, good=6)
    # Clocks follow the encoder's bytes. These let a release end early, whatever the encoder.
    for place, name in enumerate(sorted(world.later)):
        Intake.objects.filter(episode__name=name).update(clock=0.01 + place / 5)


@remembered
def released(world):
    unproved(world)
    world.release = daily.release(world)


def proved_keeps():
    """The Keeps that rest on a release."""
    kept = Intake.objects.filter(summary__proof="release", summary__verdict="keep")
    return list(kept.order_by("pk"))
