import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from episodes.formats import open_dataset
from evaluators.builtin.base import CannotFit, Case, Shown, TrainingData
from evaluators.calls.errors import CannotCall
from evaluators.evidence.footage import Footage
from evaluators.vision import classifier, gallery, loading
from evaluators.vision.dinov2 import Dinov2
from evaluators.vision.evaluator import LocalVision
from judgments.view import SeenCamera, SeenEvent, View
from rubrics.answers import Answer, Failure
from rubrics.files import load
from tests.footage import FPS, write_video
from tests.vision import encoders

RUBRIC, VISION = load("default"), LocalVision(size_px=56)
GREY, GREEN, RED, BLUE = (120, 120, 120), (20, 200, 20), (200, 20, 20), (20, 20, 200)
GOLD = {
    GREEN: Answer(verdict="keep"),
    RED: Answer(verdict="reject", failures=[Failure(reason="task_not_completed")]),
    BLUE: Answer(verdict="rework", failures=[Failure(reason="recording_fault")]),
}


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    def film(*colours, **seen):
        """A frame of each colour."""
        folder = tmp_path_factory.mktemp("episode")
        video = write_video(folder / "a.mp4", [np.full((32, 32, 3), c, np.uint8) for c in colours])
        [source] = open_dataset(video, unpack_into=folder).episodes
        view = View(
            instruction="",
            fields={},
            duration_s=len(colours) / FPS,
            cameras=[SeenCamera(number=0, name="top")],
            findings=[],
            unknown=[],
            summary={"duration_s": len(colours) / FPS},
        ).model_copy(update=seen)
        return Shown(view, Footage(source, view, folder / "evidence"))

    return film


@pytest.fixture(scope="module", autouse=True)
def encoder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(loading.VARIABLE, encoders.write(tmp_path_factory.mktemp("weights")))
        yield


@pytest.fixture(scope="module")
def lessons(film):
    """Keeps are short and drops are long, as where failures run to a step limit."""
    training = [
        (film(*[GREY] * (1 if colour == GREEN else 9), np.add(colour, shade)), answer)
        for colour, answer in GOLD.items()
        for shade in (-10, 0, 10)
    ]
    return TrainingData(training, reference=None)


@pytest.fixture(scope="module")
def weights(lessons):
    return json.loads(json.dumps(VISION.learn(lessons), allow_nan=False))


def judge(shown, weights, vision=VISION):
    return vision.examine(Case(shown.view, shown.footage, RUBRIC, weights, caller=None)).answer


@pytest.mark.parametrize("colour", GOLD)
def test_it_gives_the_verdict_and_reason_of_gold_that_ends_alike(film, weights, colour):
    answer = judge(film(GREY, np.add(colour, 5)), weights)
    assert (answer.verdict, answer.reasons) == (GOLD[colour].verdict, GOLD[colour].reasons)
    assert not answer.objections(RUBRIC)


def test_length_changes_nothing(film, weights):
    short, long = (VISION.second_opinion(film(*[GREY] * n, GREEN), weights) for n in (1, 40))
    assert long.keep_share == pytest.approx(short.keep_share, abs=0.005)
    assert long.keep_share > VISION.confidence


@pytest.mark.parametrize("through", ["grasp", "release", "between"])
def test_it_can_learn_from_the_middle_of_an_episode(film, through):
    events = [SeenEvent(kind=through, time_s=0.1, stream="state", side=None)]
    vision = LocalVision(size_px=56, between=through == "between")
    gold = [(film(GREY, c, c, GREY, events=events), GOLD[c]) for c in (GREEN, RED)]
    weights = vision.learn(TrainingData(gold * 3, reference=None))
    assert [judge(shown, weights, vision).verdict for shown, _ in gold] == ["keep", "reject"]


def test_it_abstains_when_unsure(lessons):
    shown, _ = lessons.training[0]
    weights = VISION.learn(
        TrainingData([(shown, GOLD[c]) for c in (GREEN, RED)] * 3, reference=None)
    )
    answer = judge(shown, weights)
    assert (answer.verdict, answer.evidence[-4:]) == ("abstain", "50%.")


def test_it_abstains_on_a_strange_scene_or_other_cameras(film, weights):
    strange = film(GREY, (255, 255, 255))
    other_rig = film(GREY, GREEN, cameras=[SeenCamera(number=0, name="wrist")])
    for shown, cause in ((strange, "unlike"), (other_rig, "cameras")):
        answer = judge(shown, weights)
        assert answer.verdict == "abstain"
        assert cause in answer.evidence
        assert VISION.second_opinion(shown, weights).neighbours == []


def test_other_weights_hold_the_work(lessons, weights, tmp_path, monkeypatch):
    monkeypatch.setenv(loading.VARIABLE, encoders.write(tmp_path, seed=1))
    with pytest.raises(CannotCall, match="this machine has"):
        judge(lessons.training[0][0], weights)


def test_refitting_embeds_nothing_again_and_learns_the_same(lessons, weights, monkeypatch):
    loading.encoder()
    monkeypatch.delattr(Dinov2, "embed")
    assert VISION.learn(lessons) == weights


def test_a_second_opinion_shows_the_nearest_of_both_sides(film, weights):
    opinion = VISION.second_opinion(film(GREY, RED), weights)
    assert opinion.keep_share < 0.2
    assert [one.verdict for one in opinion.neighbours] == ["reject", "reject", "keep", "keep"]
    assert opinion.neighbours[0].reasons == ["task_not_completed"]
    assert opinion.neighbours[0].picture.jpeg.startswith(b"\xff\xd8")


def test_the_gallery_is_bounded_and_keeps_every_outcome(lessons, monkeypatch):
    monkeypatch.setattr(gallery, "MOST_EXAMPLES", 3)
    monkeypatch.setattr(gallery, "MOST_JPEG_BYTES", 900)
    examples = VISION.learn(lessons)["gallery"]["examples"]
    assert [example["verdict"] for example in examples] == ["keep", "reject", "rework"]
    assert max(len(example["jpeg"]) for example in examples) <= 900 * 4 / 3


def test_it_says_how_much_gold_is_lacking(lessons):
    with pytest.raises(CannotFit, match="there are 3 and 2"):
        VISION.learn(replace(lessons, training=lessons.training[:5]))


def test_without_the_extra_it_says_how_to_install_it(lessons, weights, monkeypatch):
    assert VISION.objections(RUBRIC) == []
    monkeypatch.setattr(loading, "find_spec", lambda name: None)
    assert "--extra vision" in VISION.objections(RUBRIC)[0]
    with pytest.raises(CannotFit, match="--extra vision"):
        VISION.learn(lessons)
    with pytest.raises(CannotCall, match="--extra vision"):
        judge(lessons.training[0][0], weights)


@pytest.mark.parametrize("verdicts", [("keep", "reject"), ("keep", "reject", "rework")])
def test_the_stored_classifier_gives_scikit_learns_chances(verdicts, monkeypatch):
    table = np.random.default_rng(0).normal(5, 3, (30, 8)).astype(np.float32)
    expected, fit = [], LogisticRegression.fit

    def noting(model, rows, *rest):
        expected.extend(fit(model, rows, *rest).predict_proba(rows))
        return model

    monkeypatch.setattr(LogisticRegression, "fit", noting)
    fitted = classifier.fit(table, [(verdicts[n % len(verdicts)], "") for n in range(30)])
    found = [list(classifier.shares(row, fitted).values()) for row in table]
    np.testing.assert_allclose(found, expected, atol=1e-3)
