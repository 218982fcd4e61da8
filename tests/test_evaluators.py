import json

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from evaluators.builtin.base import CannotFit
from evaluators.builtin.forest import Forest, vote_shares
from evaluators.builtin.rules import Rules
from evaluators.kinds import load
from evaluators.models import EvaluatorVersion
from inputs.errors import BadInput
from judgments.view import SeenFinding, View
from reviews.models import Gold
from rubrics import files
from rubrics.answers import Answer, Failure

RUBRIC = files.load("default")
KEEP = Answer(verdict="keep")
REJECT = Answer(verdict="reject", failures=[Failure(reason="task_not_completed")])


def view(*flags, unknown=(), **summary):
    findings = [
        SeenFinding(check=check, level="flag", stream=None, start_s=1, end_s=2, message="seen")
        for check in flags
    ]
    return View(
        instruction="",
        fields={},
        duration_s=3,
        cameras=[],
        findings=findings,
        unknown=unknown,
        summary=summary,
    )


@pytest.mark.parametrize(
    ("seen", "verdict"),
    [
        (view(duration_s=5), "keep"),
        (view("timestamp_gap", duration_s=5), "reject"),
        (view("instruction_missing", duration_s=5), "rework"),
        (view("clock", duration_s=5), "abstain"),
        (view(unknown=["camera_frozen"], duration_s=5), "abstain"),
        (view(duration_s=21), "reject"),
        (view(), "abstain"),
    ],
)
def test_rules_keep_only_what_is_measured_and_clean(seen, verdict):
    rules = Rules(
        name="r", limits=[{"measure": "duration_s", "at_most": 20, "reason": "task_not_completed"}]
    )
    assert rules.judge(seen, RUBRIC, {}).verdict == verdict


def test_a_forest_stored_as_json_predicts_as_scikit_learn_does():
    random = np.random.default_rng(0)
    table = random.normal(size=(260, 3)).astype(np.float32)
    bad = table[:60, 0] + random.normal(size=60) > 0
    training = [
        (view(a=a, b=b, c=c), REJECT if is_bad else KEEP)
        for (a, b, c), is_bad in zip(table[:60].tolist(), bad, strict=True)
    ]
    trees = json.loads(json.dumps(Forest(name="f").fit(training)))["trees"]

    original = RandomForestClassifier(100, max_features=0.5, random_state=0).fit(table[:60], bad)
    ours = [vote_shares(row, trees) for row in table[60:]]
    np.testing.assert_allclose(ours, original.predict_proba(table[60:]))


def test_a_forest_answers_where_training_is_clear_and_abstains_elsewhere():
    training = [
        (view(a=a), answer) for a, answer in [(0, KEEP), (5, KEEP), (5, REJECT), (9, REJECT)]
    ]
    forest = Forest(name="f")
    weights = forest.fit(training * 10)

    def said(**summary):
        return forest.judge(view(**summary), RUBRIC, weights)

    assert said(a=0).verdict == "keep"
    assert (said(a=9).verdict, said(a=9).reasons) == ("reject", ["task_not_completed"])
    assert {said(a=5).verdict, said(a=-50).verdict, said(b=0).verdict} == {"abstain"}


def test_a_forest_needs_both_sides_in_training():
    with pytest.raises(CannotFit, match="there are 9 and 0"):
        Forest(name="f").fit([(view(a=1), KEEP)] * 9)


def test_a_version_is_fitted_on_training_gold_alone(world, monkeypatch):
    world.rubric = world.rubric.replace("training_share: 0", "training_share: 0.3")
    world.add_gold(each=24)
    world.evaluators = ["forest", "cautious-forest"]
    sizes, fit = [], Forest.fit
    monkeypatch.setattr(Forest, "fit", lambda self, t: sizes.append(len(t)) or fit(self, t))
    world.run()

    assert sizes == [Gold.objects.filter(placement__pool="training").count()] * 2
    assert EvaluatorVersion.objects.values("digest").distinct().count() == 2


def test_an_evaluator_file_names_its_faulty_line(tmp_path):
    (tmp_path / "mine.yaml").write_text("kind: forest\nconfidence: 0.2\n")
    with pytest.raises(BadInput, match="line 2: confidence"):
        load(str(tmp_path / "mine.yaml"))
