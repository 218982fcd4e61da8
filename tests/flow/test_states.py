"""An intake's state says where it is, and only `batches.transitions` changes it."""

import pytest

from accounts.actions import ensure_user
from batches import transitions
from batches.models import Batch, Intake
from batches.rulings import overrule
from batches.scheduling import set_state
from batches.states import State
from jobs.prepared import update
from rubrics.answers import Answer
from tests.auditing import seat, submit
from tests.needs import ROOT
from tests.reviewing import answer_truthfully


def state_of(world, name):
    return world.intake(name).state


def test_an_episode_passes_from_votes_through_review_to_its_decision(world):
    [builder] = seat(world, "seat")
    [name] = submit(world, puzzling=1)
    assert state_of(world, name) == State.VOTING
    builder.work()
    world.settle()
    assert state_of(world, name) == State.IN_REVIEW
    answer_truthfully(world.client(), world)
    assert state_of(world, name) == State.DECIDED


def test_an_episode_of_a_paused_batch_waits_when_its_ruling_is_lifted(world):
    [name] = world.add("good")
    world.run()
    set_state(world.batches[0], Batch.State.PAUSED)
    for verdict in ("keep", "abstain"):
        overrule(world.intake(name), Answer(verdict=verdict), actor=ensure_user("owner"))
    assert state_of(world, name) == State.WAITING


def test_an_episode_that_is_set_aside_comes_back_to_the_state_that_it_left(world):
    kept, waiting = *world.add("good", label="keep,"), *world.add("good")
    world.run()
    first = Intake.objects.filter(rubric__number=1).order_by("pk").values_list("state", flat=True)
    world.run(task="Another.")
    assert list(first.all()) == [State.SHELVED] * 2
    world.run()
    assert list(first.all()) == [State.DECIDED, State.IN_REVIEW]

    file = world.data / f"{waiting}.mp4"
    content = file.read_bytes()
    file.write_bytes((world.data / f"{kept}.mp4").read_bytes())
    world.run()
    assert first.all()[1] == State.REPLACED
    file.write_bytes(content)
    world.run()
    assert first.all()[1] == State.IN_REVIEW


def test_a_move_that_is_not_allowed_is_refused(world):
    [name] = world.add("good", label="keep,")
    world.run()
    with pytest.raises(transitions.IllegalMove, match="from decided to unmeasured"):
        transitions.note_gates(world.intake(name), Intake.Gates.UNMEASURED)
    assert state_of(world, name) == State.DECIDED


@pytest.mark.parametrize(
    "write", ["Intake.objects.update(state='waiting')", "update(intake, state='waiting')"]
)
def test_a_write_from_another_module_fails_whichever_test_makes_it(world, write):
    [name] = world.add("good")
    world.run()
    known = {"Intake": Intake, "update": update, "intake": world.intake(name)}
    with pytest.raises(AssertionError, match=r"audits/recalls\.py writes an intake"):
        eval(compile(write, ROOT / "audits/recalls.py", "eval"), known)
