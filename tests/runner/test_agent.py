import json
import signal
import sys

import pytest

from contests.models import Candidate
from evaluators.runner import server as calls
from evaluators.runner import training
from evaluators.runner import work as loop
from evaluators.runner.entering import register
from evaluators.runner.folder import Folder
from evaluators.runner.journal import open_journal
from evaluators.runner.pool import WorkerPool
from evaluators.runner.status import VersionStatus
from judgments.models import Assignment, Judgment
from tests.building import hold_contest, prepare
from tests.runner.machine import SCRIPTED, asked, wait_for, write_evaluator

ENTER = ["run", "--contest", "Cups"]


@pytest.fixture
def machine(world, machine_of):
    hold_contest(prepare(world, training=1, ranking=2))
    return machine_of("builder")


def answers():
    return Judgment.objects.filter(source="evaluator")


def test_the_starter_is_scored_and_its_mistakes_can_be_looked_at(machine, tmp_path):
    machine("init", "first")
    said = machine("score", "--folder", "first", "--", sys.executable, "evaluator.py")
    assert "False accepts: task_not_completed 1 1 too few 100.0% 40%" in said
    assert "Errors: 0" in said
    assert said.index("false accept ") < said.index("Scorecard on")
    assert not Candidate.objects.exists()

    machine("fetch", tmp_path / "gold")
    missed = tmp_path / "gold" / said.split("false accept ")[1].split()[0]
    assert json.loads((missed / "example.json").read_text())["gold"]["verdict"] == "reject"
    assert (missed / "camera-0.mp4").read_bytes()[4:8] == b"ftyp"


def test_an_interrupted_score_resumes_and_a_finished_one_starts_afresh(machine):
    server = calls.Server(machine.env["KEEPSET_URL"], machine.token)
    [contest] = server.get("contests")["contests"]

    def interrupt():
        raise KeyboardInterrupt

    with WorkerPool(server, Folder(machine.folder, SCRIPTED), 1) as pool:
        with pytest.raises(KeyboardInterrupt):
            training.score(pool, contest, 1, interrupt)
        for paid_for in (2, 4):
            scored, _ = training.score(pool, contest, 2, lambda: None)
            assert (scored["scorecard"]["examples"], len(asked(machine.folder))) == (2, paid_for)


def test_an_attempt_is_never_spent_by_surprise(machine, world):
    assert "no attempt was spent" in machine(*ENTER, "--", sys.executable, "-c", "0", code=2)
    assert not Candidate.objects.exists()

    machine.env["COPY"] = f"Bearer {machine.token}"
    write_evaluator(machine.folder, {"bad": "reject:no_such_reason"}, download=["clips"])
    runner = machine.start(*ENTER, "--until", "scored", "--", *SCRIPTED)
    wait_for(lambda: runner.poll() is not None, world.settle)
    said = machine.finish(runner)
    assert "The rubric has no reason 'no_such_reason'" in said
    assert "Errors: 2 Mean cost: $0.2500" in said
    assert sorted(answers().values_list("error", flat=True)) == ["", "", *["invalid_answer"] * 2]
    assert machine.token not in json.dumps(asked(machine.folder))
    assert all(request["sizes"][0] > 0 for request in asked(machine.folder))

    write_evaluator(machine.folder)
    assert "spends an attempt (2 left)" in machine(*ENTER, "--", *SCRIPTED, code=2)
    assert Candidate.objects.count() == 1
    assert "Attempts left: 1" in machine(*ENTER, "--yes", "--until", "idle", "--", *SCRIPTED)


def test_a_stopped_runner_finishes_what_it_holds_and_a_killed_one_takes_it_up_again(machine, world):
    contest = world.batches[0].rubric.rounds.get()
    server = calls.Server(machine.env["KEEPSET_URL"], machine.token)
    version = register(server, Folder(machine.folder, SCRIPTED), str(world.project.public_id))
    server.post(f"contests/{contest.public_id}/enter", version=version)

    def signalled(number, code):
        (machine.folder / "pause.log").touch()
        before, runner = len(asked(machine.folder)), machine.start("run", "--", *SCRIPTED)
        wait_for(lambda: len(asked(machine.folder)) > before)
        runner.send_signal(number)
        (machine.folder / "pause.log").unlink()
        runner.communicate(timeout=60)
        assert runner.returncode == code

    signalled(signal.SIGINT, 0)
    assert answers().count() == len(asked(machine.folder)) == 1
    signalled(signal.SIGKILL, -signal.SIGKILL)
    machine("run", "--until", "idle", "--", *SCRIPTED)
    assert list(answers().values_list("error", flat=True)) == [""] * 4


class TestTheWorkLoop:
    @pytest.fixture
    def work(self, machine, world):
        """Enter the folder and work until idle, with `before` seeing each POST first."""

        def work(before=lambda path: None, most_errors=0):
            class Watched(calls.Server):
                def post(self, path, **body):
                    before(path)
                    return super().post(path, **body)

            server = Watched(machine.env["KEEPSET_URL"], machine.token)
            folder, [contest] = Folder(machine.folder, SCRIPTED), server.get("contests")["contests"]
            version = register(server, folder, contest["project"])
            server.post(f"contests/{contest['id']}/enter", version=version)
            with WorkerPool(server, folder, 1) as pool, open_journal(folder, version) as journal:
                status = VersionStatus(server, version)
                loop.WorkLoop(pool, journal, status, most_errors=most_errors).work("idle")

        return work

    def test_pays_once_for_an_answer_through_an_outage_and_a_death(self, work, machine):
        troubles = [MemoryError(), calls.Unreachable("Away."), calls.Unreachable("Away.")]

        def fail(path):
            if path.endswith("submit") and troubles:
                raise troubles.pop()

        with pytest.raises(MemoryError):
            work(fail)
        assert (answers().count(), len(asked(machine.folder))) == (0, 1)
        work()
        assert answers().count() == len(asked(machine.folder)) == 4

    def test_keeps_its_lease_while_the_command_thinks(self, work, machine, monkeypatch):
        monkeypatch.setattr(loop, "LONGEST_PAUSE_S", 0.05)
        monkeypatch.setattr(loop, "HEARTBEATS_PER_LEASE", 1000)
        (machine.folder / "pause.log").touch()
        expiries = set()

        def answer_after_renewals(path):
            if path.endswith("heartbeat"):
                expiries.update(Assignment.objects.values_list("leased_until", flat=True))
            if len(expiries - {None}) == 3:
                (machine.folder / "pause.log").unlink(missing_ok=True)

        write_evaluator(machine.folder, timeout_s=10)
        work(answer_after_renewals)
        assert answers().filter(error="").count() == 4

    def test_stops_before_a_broken_command_spoils_the_whole_run(self, work, machine):
        write_evaluator(machine.folder, {"good": "crash", "bad": "crash"})
        with pytest.raises(calls.BadInput, match="2 errors in a row"):
            work(most_errors=2)
        assert list(answers().values_list("error", flat=True)) == ["crashed"] * 2
