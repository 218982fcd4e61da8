from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from bench.accuracy.__main__ import compare
from bench.accuracy.labelled import Labelled, LabelledSet
from bench.accuracy.scores import Count, agreement, scores
from bench.accuracy.trials import Trial, split
from contests.statistics.pools import Answer, Example, Span
from evaluators.calls.ledger import MemoryLedger
from evaluators.calls.model import Price
from evaluators.watchers.single_look import SingleLook
from rubrics import answers
from tests.footage import scene, write_video
from tests.model_server import REFUSAL, ModelServer

WORDS = {"k": "keep", "r": "reject", "w": "rework", "a": "abstain", "e": "error"}


def gold(letters, *spans):
    return [Example(WORDS[letter], frozenset(), "", "", spans) for letter in letters]


def run(letters, *spans, cost_usd=0.0):
    return [Answer(WORDS[letter], spans, cost_usd=cost_usd) for letter in letters]


def test_a_bad_episode_left_unjudged_lowers_f1_and_is_no_false_accept():
    found = scores(gold("rrwrrkkk"), [run("rwkaerka")])
    precision, recall = 2 / 3, 2 / 5
    assert found.f1 == pytest.approx(2 * precision * recall / (precision + recall))
    assert (found.false_accepts, found.false_drops) == (Count(1, 5), Count(1, 3))
    assert (found.abstentions, found.errors, found.flips) == (2, 1, None)


def test_flips_and_cost_span_every_run():
    runs = [run("rkk", cost_usd=1), run("rka", cost_usd=2), run("rrr", cost_usd=6)]
    found = scores(gold("rkk"), runs)
    assert (found.flips, found.usd_per_episode) == (Count(2, 3), 3)
    assert scores(gold("r"), [run("r", cost_usd=None)]).usd_per_episode is None


def test_boundaries_are_compared_on_the_failures_that_it_placed():
    found = scores(gold("rrrrrr", Span("drop", 2, 4)), [run("rrrrrk", Span("drop", 3, 6))])
    assert (found.placed, found.boundary_error_s) == (Count(5, 5), 1.5)


def test_agreement_counts_only_where_both_voted():
    assert agreement(run("krraek"), run("krwaek")) == Count(3, 4)


def test_no_episode_is_judged_by_what_learnt_from_its_group():
    episodes = [
        Labelled(str(n), f"g{n % 7}", f"g{n % 7}", answers.Answer(verdict=WORDS["kr"[n % 2]]))
        for n in range(20)
    ]
    learner = SimpleNamespace(learn=lambda lessons: {shown for shown, _ in lessons.training})
    trial = Trial(learner, rubric=None)
    trial.fit(None, split(episodes, 5, seed=0))
    for episode in episodes:
        assert trial.weights[episode.name]
        assert episode.group not in trial.weights[episode.name]


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")
    for seed in range(2):
        write_video(folder / f"videos/{seed}.mp4", scene(4, seed=seed))
    (folder / "labels.csv").write_text("episode,verdict\n0,keep\n1,reject\n")
    with pytest.MonkeyPatch.context() as patch:
        # Workers would be forked from a process that has threads.
        patch.setattr("checks.workers.ProcessPoolExecutor", ThreadPoolExecutor)
        return LabelledSet(folder / "videos", folder / "labels.csv", None, folder / "scratch")


def keeping(request):
    return {"evidence": "It is done.", "failures": [], "verdict": "keep"}


def bench(labelled, server, cap):
    """Each call costs $1, and could cost $2."""
    model = server.model(price=Price(input=0, output=10_000), max_tokens=200, concurrency=1)
    looker = SingleLook(name="looker", model=model, detail="low")
    return compare([looker], labelled, [labelled.episodes], 2, MemoryLedger(cap))


def test_each_run_asks_the_model_afresh(labelled, capsys):
    with ModelServer(keeping) as server:
        server.play(REFUSAL)
        assert bench(labelled, server, cap=10)
    assert server.count == 4
    printed = capsys.readouterr().out
    assert "| looker | 0.00 | 1/1 | 100% | 0/1 | 0 | 1 | – | – | 1/2 | $1.0000 |" in printed
    assert "| looker | refusal | 1 |" in printed


def test_one_cap_covers_every_run_and_finished_runs_are_still_scored(labelled, capsys):
    with ModelServer(keeping) as server:
        assert not bench(labelled, server, cap=4)
    assert server.count == 3
    printed = capsys.readouterr().out
    assert "cap of $4.00 is reached" in printed
    assert "| looker | 0.00 | 1/1 |" in printed
