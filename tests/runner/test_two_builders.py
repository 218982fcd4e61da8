from batches.automation import batch_of, gold_of
from contests.actions import close_contest
from contests.models import Candidate, Panel, Seat
from evaluators.models import EvaluatorVersion
from judgments.models import Judgment
from reviews.models import Placement
from tests.building import hold_contest
from tests.runner.machine import HERE, SCRIPTED, wait_for, write_evaluator

REJECT = "reject,task_not_completed"


def test_two_builders_qualify_over_http_and_judge_live_work_together(world, machine_of):
    pools = {
        pool: world.add("good", 2 * each, label="keep,")
        + world.add("spilled", each, label=REJECT)
        + world.add("dropped", each, label=REJECT)
        for pool, each in {"ranking": 3, "sealed": 5}.items()
    }
    live = {task: world.add(task)[0] for task in ("good", "spilled", "dropped", "missed")}
    world.run(no_round=True)
    for pool, names in pools.items():
        Placement.objects.filter(gold__episode__name__in=names).update(pool=pool)
    contest = hold_contest(world)

    # One is blind to drops and the other to spills, so each alone lets half the failures through.
    with_runner, with_http = machine_of("with-runner"), machine_of("with-http")
    write_evaluator(with_runner.folder, {"dropped": "keep"}, download=["clips"])
    runner = with_runner.start("run", "--contest", "Cups", "--jobs", 2, "--", *SCRIPTED)
    program = with_http.start(program=[HERE / "standalone.py"])

    def settle():
        assert (runner.poll(), program.poll()) == (None, None)
        world.settle()

    wait_for(lambda: Candidate.objects.filter(state="scored").count() == 2, settle)
    close_contest(contest, gold_of(batch_of(contest)))
    votes = Judgment.objects.filter(source="evaluator", episode__name__in=live.values())
    wait_for(lambda: votes.count() == 2 * len(live), settle)
    world.settle()

    seated = Seat.objects.values_list("version__builder__username", flat=True)
    assert sorted(seated) == ["with-http", "with-runner"]
    assert Panel.objects.get().certificate.quorums.keep == 2
    decided = {task: world.decided(name) for task, name in live.items()}
    assert (decided["good"], decided["missed"]) == (("keep", "panel"), ("reject", "panel"))
    assert ("keep", "panel") not in (decided["spilled"], decided["dropped"])
    assert "serving" in with_runner("status")

    script = with_runner.folder / "scripted.py"
    script.write_bytes(script.read_bytes().replace(b"An evaluator", b"An Evaluator"))
    said = with_runner.finish(runner, code=2)
    assert "False accepts: task_not_completed 3 6 50.0%" in said
    assert "scripted.py has changed" in said
    assert "no entry and no seat" in with_runner("run", "--", *SCRIPTED, code=2)
    old, new = EvaluatorVersion.objects.filter(builder__username="with-runner").order_by("pk")
    assert (old.seats.count(), new.seats.count()) == (1, 0)
