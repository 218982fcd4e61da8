"""A seated panel of builders, and live batches for it to judge under audit."""

import json

from tests.building import Builder, close, hold_contest, prepare
from tests.reviewing import answer_truthfully


def seat(world, *names, sealed=8, **audits):
    """Certify these builders for later batches too. Returns them, ready to be led astray."""
    settings = {"fresh_rate": 0, "replay_rate": 0, **audits}
    world.rubric = world.rubric.replace("training_share: 0", "training_share: 0, scope: groups")
    world.rubric = world.rubric.replace("{fresh_rate: 0, replay_rate: 0}", json.dumps(settings))
    prepare(world, ranking=2, sealed=sealed)
    contest, builders = hold_contest(world), [Builder(world, name) for name in names]
    for builder in builders:
        builder.compete(contest)
    close(world, contest, *builders)
    return builders


def submit(world, **counts):
    """Import a new batch with this many episodes of each instruction, and return their names."""
    names = [name for task, count in counts.items() for name in world.add(task, count)]
    world.run(no_round=True)
    return names


def vote(world, *builders):
    while sum(builder.work() for builder in builders):
        world.settle()


def review(world):
    answer_truthfully(world.client(), world)
