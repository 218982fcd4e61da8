import json
import random
import subprocess
import sys

import pytest
from click.testing import CliRunner

from keepset.cli import main

GOOD, SLIP = "keep,", "reject,slip"


def recorded(size=900, bad=0.25):
    rng = random.Random(size)
    return {f"e{i}": SLIP if rng.random() < bad else GOOD for i in range(size)}


def right(truth, silent=7):
    """An evaluator's answers: it abstains on one episode in `silent`, and is otherwise right."""
    return {
        name: label.split(",")[0] if i % silent else "abstain"
        for i, (name, label) in enumerate(truth.items())
    }


@pytest.fixture
def backtest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(truth, evaluators, *options, code=0):
        labels = ["episode,verdict,reason", *(f"{name},{said}" for name, said in truth.items())]
        rows = (f"{e},{who},{v}" for who, given in evaluators.items() for e, v in given.items())
        (tmp_path / "labels.csv").write_text("\n".join(labels))
        (tmp_path / "verdicts.csv").write_text("\n".join(["episode,evaluator,verdict", *rows]))
        arguments = ["backtest", "labels.csv", "verdicts.csv", "--ceiling=0.1", *options]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return json.loads(result.stdout) if "--json" in options else result.output

    return run


def by_panel(outcome):
    return {e["episode"]: e["verdict"] for e in outcome["episodes"] if e["decided_by"] == "panel"}


def kept(outcome, truth, label):
    members = [one for one in outcome["episodes"] if truth[one["episode"]] == label]
    return sum(one["verdict"] == "keep" for one in members) / len(members)


def test_a_sound_evaluator_spares_experts_and_the_report_says_where_their_labels_went(backtest):
    truth = recorded()
    outcome = backtest(truth, {"vlm": right(truth)}, "--json")
    report = backtest(truth, {"vlm": right(truth)})

    assert [(e["episode"], e["verdict"]) for e in outcome["episodes"]] == [
        (name, label.split(",")[0]) for name, label in truth.items()
    ]
    spared = len(by_panel(outcome))
    assert (outcome["spared"], outcome["labels"]) == (spared / 900, 900 - spared)
    assert spared > 450
    assert (outcome["terms"]["false_drop"], outcome["terms"]["classes"]) == (0.1, ["slip"])
    [seated] = outcome["panels"]
    assert (seated["panel"], seated["keep_quorum"], seated["drop_quorum"]) == (["vlm"], 1, 1)
    first, second, _ = (batch["labels"] for batch in outcome["batches"])
    assert first > seated["labels"] > second
    assert f"spared {spared} of 900 episodes" in report
    assert f"{seated['labels']} before a panel qualified" in report
    assert "with failure slip, at most 10% were kept" in report


@pytest.mark.parametrize("instead", ["reject,unheard_of", "keep,slip", "rework,slip", "reject,"])
def test_a_label_that_experts_were_spared_changes_no_byte(backtest, instead):
    truth = recorded()
    truth |= dict.fromkeys(list(truth)[3::10], "rework,blur")
    votes = {"vlm": right(truth)}
    outcome, report = backtest(truth, votes, "--json"), backtest(truth, votes)
    unread = list(by_panel(outcome))
    changed = truth | dict.fromkeys(unread, instead) | {unread[0]: "reject,blur"}

    assert json.dumps(backtest(changed, votes, "--json")) == json.dumps(outcome)
    assert backtest(changed, votes) == report


def test_the_release_catches_an_evaluator_that_starts_keeping_everything(backtest):
    truth = recorded()
    votes = {"vlm": right(truth) | dict.fromkeys(list(truth)[300:], "keep")}
    outcome = backtest(truth, votes, "--json")
    assert outcome["release"]["streams"][0]["wrong"] > 50
    assert kept(outcome, truth, SLIP) <= 0.1


def test_an_absent_verdict_is_the_worst_answer_in_a_round_and_no_vote_later(backtest):
    truth = recorded()
    names, votes = list(truth), right(truth)
    silent_on_failures = {name: said for name, said in votes.items() if said != "reject"}
    assert backtest(truth, {"vlm": silent_on_failures}, "--json")["panels"] == []

    outcome = backtest(truth, {"vlm": {name: votes[name] for name in names[:-5]}}, "--json")
    assert by_panel(outcome).keys().isdisjoint(names[-5:])
    assert outcome["notes"][0].startswith("Absent verdicts, each counted as a failed call: 5,")


def test_a_class_that_first_shows_in_the_release_is_bounded_too(backtest):
    truth = recorded()
    votes = {"vlm": right(truth)}
    first = backtest(truth, votes, "--json")
    lenient = backtest(truth, votes, "--json", "--risk=0.99", "--ceiling=0.5")
    sampled = by_panel(lenient).keys() - by_panel(first).keys()
    late = min(name for name in sampled if truth[name] == GOOD)

    outcome = backtest(truth | {late: "reject,spill"}, votes, "--json")
    assert outcome["release"]["steps"][0] == first["release"]["steps"][0]
    assert [one["name"] for one in outcome["release"]["streams"]] == ["slip", "spill", ""]
    pooled = backtest(truth | {late: "reject,spill"}, votes, "--json", "--one-class")
    assert pooled["spared"] > outcome["spared"]


def test_a_rework_joins_a_class_once_a_reject_shows_its_reason_to_be_critical(backtest):
    truth = recorded()
    truth |= {name: "rework,slip" for name in list(truth)[:300] if truth[name] == SLIP}
    outcome = backtest(truth, {"vlm": right(truth)}, "--json")
    asked = [label for name, label in truth.items() if name not in by_panel(outcome)]
    assert outcome["release"]["streams"][0]["judged"] == len(asked) - asked.count(GOOD)


def test_the_seed_and_the_batch_size_set_the_run(backtest):
    truth = recorded()
    one, other = (
        backtest(truth, {"vlm": right(truth)}, "--json", "--batch-size=400", f"--seed={seed}")
        for seed in (1, 2)
    )
    assert [batch["episodes"] for batch in one["batches"]] == [400, 400, 100]
    assert by_panel(one) != by_panel(other)


def test_a_rubric_gives_the_classes_and_the_release_limit(backtest, tmp_path):
    (tmp_path / "rubric.yaml").write_text(
        "task: Pour\nreasons: [{id: slip, critical: true}]\naudits: {release_limit: 0.02}"
    )
    truth = recorded()
    outcome = backtest(truth, {"vlm": right(truth)}, "--json", "--rubric=rubric.yaml")
    assert "kept in this delivery, at most 2% have" in outcome["release"]["statements"][2]


def test_when_nothing_is_spared_the_report_says_why(backtest):
    few, truth = recorded(30, bad=0), recorded(200)
    assert "it needs 20 more of reject" in backtest(few, {"vlm": right(few)})
    coin = {name: ("keep", "reject")[i % 2] for i, name in enumerate(truth)}
    assert "No panel qualified" in backtest(truth, {"coin": coin})
    outcome = backtest(truth, {"coin": coin}, "--json")
    assert (outcome["spared"], outcome["panels"], outcome["release"]) == (0, [], None)


def test_bad_input_is_refused_with_its_cause(backtest):
    truth = recorded(30)
    votes = {"vlm": right(truth)}
    assert "line 2: the verdict is 'fine'" in backtest(truth | {"e0": "fine,"}, votes, code=2)
    assert "No episode is in both" in backtest(truth, {"vlm": {"x": "keep"}}, code=2)
    assert "--batch-size" in backtest(truth, votes, "--batch-size=0", code=2)


def test_it_needs_no_django_and_gives_the_same_in_another_process(backtest):
    truth = recorded(400)
    outcome = backtest(truth, {"vlm": right(truth), "shy": right(truth, 3)}, "--json")
    without_django = (
        "import sys; sys.modules['django'] = None; from keepset.cli import main; main()"
    )
    arguments = ["backtest", "labels.csv", "verdicts.csv", "--ceiling=10%", "--json"]
    done = subprocess.run([sys.executable, "-c", without_django, *arguments], capture_output=True)
    assert json.loads(done.stdout) == outcome
