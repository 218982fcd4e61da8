import sys

import pytest

from evaluators.runner.folder import Folder
from evaluators.runner.pool import WorkerPool
from evaluators.runner.protocol import read_reply
from evaluators.runner.server import Server
from inputs.errors import BadInput
from tests.runner.machine import SCRIPTED, asked, wait_for, write_evaluator

TOKEN = "a-token-for-this-test"


def crew_of(folder, command=SCRIPTED, size=1):
    return WorkerPool(Server("http://127.0.0.1", TOKEN), Folder(folder, command), size)


def judge(pool, instruction="good"):
    outcome = pool.judge("id", {}, {"instruction": instruction})
    return outcome.error or outcome.answer.verdict


@pytest.mark.parametrize(
    ("does", "error"), [("crash", "crashed"), ("hang", "timed_out"), ("perhaps", "invalid_answer")]
)
def test_a_failure_costs_one_episode_and_the_command_starts_again(tmp_path, does, error):
    with crew_of(write_evaluator(tmp_path, {"odd": does}, timeout_s=1.5)) as pool:
        assert [judge(pool, one) for one in ("good", "odd", "good")] == ["keep", error, "keep"]
    first, second, third = (request["pid"] for request in asked(tmp_path))
    assert first == second != third


def test_a_script_that_answers_once_and_exits_is_started_for_each_episode(tmp_path):
    once = """input(); print('{"id": "id", "verdict": "keep"}', end="")"""
    with crew_of(write_evaluator(tmp_path), [sys.executable, "-Sc", once]) as pool:
        assert [judge(pool) for _ in range(3)] == ["keep"] * 3


def test_copies_judge_at_once_and_no_answer_outlives_a_change_to_the_folder(tmp_path):
    (tmp_path / "pause.log").touch()
    with crew_of(write_evaluator(tmp_path), size=2) as pool:
        both = [pool.threads.submit(judge, pool) for _ in range(2)]
        wait_for(lambda: len(asked(tmp_path)) == 2)
        (tmp_path / "prompt.txt").write_text("Be lenient.")
        (tmp_path / "pause.log").unlink()
        assert all("prompt.txt has changed" in str(one.exception()) for one in both)


@pytest.mark.parametrize(
    ("command", "why"), [(["no-such-program"], "Cannot run"), (["echo", TOKEN], "Take the token")]
)
def test_a_command_that_must_not_start_is_refused(tmp_path, command, why):
    with pytest.raises(BadInput, match=why), crew_of(write_evaluator(tmp_path), command):
        pass


@pytest.mark.parametrize(
    ("line", "error", "why"),
    [
        (b'{"id": "a", "error": "Out of quota."}', "crashed", "Out of quota."),
        (b'{"id": "b", "verdict": "keep"}', "invalid_answer", "id:"),
        (b'{"verdict": "keep"}', "invalid_answer", "id:"),
        (b'{"id": "a", "verdict": "keep", "cost_usd": NaN}', "invalid_answer", "cost_usd:"),
        (b'{"id": "a", "verdict": "keep", "failure": []}', "invalid_answer", "failure:"),
        (b"{'id': 'a'}", "invalid_answer", "line: Invalid JSON"),
        (b'{"id": "\xff"}', "invalid_answer", "line: Invalid JSON"),
        pytest.param(b"{" * 1_000_001, "invalid_answer", "The line is over", id="long"),
    ],
)
def test_a_reply_that_is_no_answer_says_why(line, error, why):
    outcome = read_reply(line, "a")
    assert (outcome.answer, outcome.error, outcome.why[: len(why)]) == (None, error, why)
