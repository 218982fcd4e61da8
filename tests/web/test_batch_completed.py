"""When the webhook `batch.completed` is due."""

import json

from batches.facts import ADVANCE
from contests.models import Seat
from exports.webhooks.events import announce
from jobs.actions import enqueue
from jobs.models import Job
from tests.auditing import convict, review, seat, submit, vote


def completions(world, batch):
    """The verdicts that each event of this batch has given."""
    announce(world.project)
    events = world.project.webhook_events.filter(type="batch.completed").order_by("pk")
    said = [json.loads(event.body)["data"] for event in events]
    return [one["verdicts"] for one in said if one["batch"] == str(batch.public_id)]


def kept_in_error(world, count):
    [builder] = seat(world, "seat")
    builder.says["bad-new"] = "keep"
    names = submit(world, **{"bad-new": count})
    vote(world, builder)
    return world.intake(names[0]).batch


def test_a_batch_is_not_complete_while_an_alarms_recall_is_owed(world):
    batch = kept_in_error(world, 1)
    convict(Seat.objects.get())
    assert completions(world, batch) == []
    review(world)
    assert completions(world, batch) == [{"reject": 1}]


def test_a_batch_is_not_complete_while_work_on_one_of_its_episodes_has_stopped(world):
    [name] = world.add("good", label="keep,")
    world.run()
    intake = world.intake(name)
    enqueue(ADVANCE, [intake.pk], project=world.project.pk)
    Job.objects.update(due_at=None, failures=3)
    assert completions(world, intake.batch) == []
    Job.objects.all().delete()
    assert completions(world, intake.batch) == [{"keep": 1}]
