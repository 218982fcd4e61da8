"""Evaluators that call models, through the real flow."""

import csv
import json

import pytest
from click.testing import CliRunner

from accounts.actions import OWNER, ensure_user
from accounts.models import Role
from batches.gold import correct_gold, freeze_finished_prefix
from batches.models import Decision
from evaluators import actions
from evaluators.models import Call, EvaluatorVersion, Proposal
from jobs.models import Job
from judgments.models import Assignment, Judgment
from keepset.cli import main
from reviews.exposure import expose
from reviews.models import Gold
from rubrics.answers import Answer
from tests.model_server import KEY, KEY_VARIABLE, REFUSAL, ModelServer
from tests.reviewing import answer, answer_truthfully, take
from tests.watchers.annotating import by_instruction

PRICE = {"input": 1, "output": 10}


@pytest.fixture
def server():
    with ModelServer(by_instruction) as server:
        yield server


def file_for(world, server, kind="single-look", **model):
    path = world.folder / f"{kind}.yaml"
    described = server.model(price=PRICE, **model).model_dump()
    reader = {"read_back": described} if kind == "annotator" else {}
    path.write_text(json.dumps({"kind": kind, "model": described, **reader}))
    return str(path)


def advice(world):
    with (world.out / "advice.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def keepset(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


def test_advice_ranks_a_batch_and_decides_nothing(world, server):
    world.add("good", 2)
    [bad] = world.add("bad")
    world.run()
    file = file_for(world, server, "annotator")
    result = keepset("run", world.data, "--advise", file, "--out", world.out)

    assert result.exit_code == 0, result.output
    assert "UNCERTIFIED" in result.stdout
    worst, *rest = advice(world)
    assert (worst["episode"], worst["reason"]) == (bad, "task_not_completed")
    assert (float(worst["second"]), worst["place"]) == (0.5, "'=left of the plate")
    assert [row["verdict"] for row in rest] == ["keep", "keep"]
    assert len((world.out / "annotations.jsonl").read_text().splitlines()) == 3
    assert not Decision.objects.exists()
    assert sum(j.cost_usd for j in Judgment.objects.all()) == pytest.approx(server.count * 0.002)
    assert KEY not in str(list(Call.objects.values())) + str(
        list(EvaluatorVersion.objects.values())
    )


def test_running_again_asks_only_what_ended_in_an_error(world, server):
    world.add("good", 3)
    server.play(REFUSAL)
    world.run(advise=file_for(world, server))
    assert advice(world)[0]["error"] == "refusal"
    for _ in range(2):
        world.run(advise=file_for(world, server))
    assert server.count == 4
    assert [row["verdict"] for row in advice(world)] == ["keep"] * 3


def test_a_crash_after_the_model_has_answered_pays_nothing_twice(world, server, monkeypatch):
    world.add("good")
    accept, crashes = actions._accept, [SystemError("power cut")]

    def crash_once(*arguments, **keywords):
        if crashes:
            raise crashes.pop()
        accept(*arguments, **keywords)

    monkeypatch.setattr(actions, "_accept", crash_once)
    world.run(advise=file_for(world, server))
    assert (crashes, server.count, advice(world)[0]["verdict"]) == ([], 1, "keep")


def test_a_cap_holds_a_round_without_spoiling_it_and_a_higher_one_finishes_it(world, server):
    world.add_gold(each=12)
    [live] = world.add("good")
    world.evaluators = [file_for(world, server, max_tokens=100)]
    outcome = world.run(max_spend=0.012)

    assert outcome.holds
    assert 0 < sum(call.cost_usd for call in Call.objects.all()) <= 0.012
    assert not Judgment.objects.exclude(error="").exists()
    waiting = Assignment.objects.filter(source="evaluator", state="open")
    assert waiting.exists()
    assert not waiting.exclude(deadline=None).exists()

    assert world.run(max_spend=float("inf")).holds == []
    assert world.decided(live) == ("keep", "panel")
    assert server.count == Judgment.objects.filter(source="evaluator").count()


def test_a_dry_run_sends_and_stores_nothing_and_needs_no_key(world, server, monkeypatch):
    world.add("good", 2)
    file = file_for(world, server)
    monkeypatch.delenv(KEY_VARIABLE)
    result = keepset("run", world.data, "--advise", file, "--dry-run")
    assert "An hour of footage: 3,600 calls" in result.stdout
    assert "All 2 episodes: 2 calls" in result.stdout
    assert "$" in result.stdout

    refused = keepset("run", world.data, "--advise", file, "--out", world.out)
    assert (refused.exit_code, KEY_VARIABLE in refused.stderr) == (2, True)
    assert (server.count, Job.objects.count(), EvaluatorVersion.objects.count()) == (0, 0, 0)


def test_whoever_has_seen_advice_decides_but_makes_no_held_out_gold(world, server):
    names = world.add("good", 5)
    world.run(advise=file_for(world, server), blind=2)
    answer_truthfully(world.client(OWNER, Role.EXPERT), world)
    freeze_finished_prefix(world.batches[0], actor=None)

    assert {world.decided(name) for name in names} == {("keep", "expert")}
    blind = set(names) - {row["episode"] for row in advice(world)}
    assert len(blind) == 2
    assert {gold.episode.name for gold in Gold.objects.all()} == blind


def test_a_label_file_that_follows_advice_is_gold_only_if_vouched_for(world, server):
    names = world.add("good", 2)
    world.run(advise=file_for(world, server))
    world.labels = dict.fromkeys(names, "keep,")
    assert "--blind-labels" in " ".join(world.run().remarks)
    assert (world.decided(names[0]), Gold.objects.count()) == (("keep", "import"), 0)

    assert "--blind-labels" not in " ".join(world.run(blind_labels=True).remarks)
    assert Gold.objects.count() == 2


def test_held_out_gold_that_is_corrected_after_advice_moves_to_training(world):
    world.add("bad", label="reject,task_not_completed")
    world.run()
    gold = Gold.objects.get()
    assert gold.placement.pool != "training"
    expose(person := ensure_user(OWNER), [gold.episode_id])
    corrected = correct_gold(gold, Answer(verdict="keep"), actor=person)
    assert Gold.objects.get(pk=corrected.pk).placement.pool == "training"


def test_reading_experts_notes_proposes_and_changes_nothing(world, server):
    world.add("good", 2)
    world.run()
    client = world.client()
    for note in ("The cup ends on the floor.", "Neatly done."):
        answer(client, take(client, world.project), "keep", evidence=note)
    world.settle()
    before = list(Judgment.objects.values()), list(Decision.objects.values())

    file = file_for(world, server, "annotator")
    for _ in range(2):
        result = keepset("evaluator", "read-notes", file, "--project", world.project.name)
        assert result.exit_code == 0, result.output
    assert sorted(Proposal.objects.values_list("points_to", flat=True)) == ["", "reject"]
    assert server.count == 2
    assert (list(Judgment.objects.values()), list(Decision.objects.values())) == before
