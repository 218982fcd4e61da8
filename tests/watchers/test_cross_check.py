import json
import re
from dataclasses import replace
from itertools import product

import pytest
from pydantic import ValidationError

from evaluators.builtin.base import CannotFit, TrainingData
from evaluators.calls.caller import ModelCaller
from evaluators.calls.ledger import MemoryLedger
from evaluators.calls.model import Model
from evaluators.vision.evaluator import LocalVision, SecondOpinion
from evaluators.vision.gallery import Neighbour
from evaluators.watchers.cross_check.evaluator import CrossCheck
from rubrics.files import load
from rubrics.schema import Reason, Rubric
from tests.evidence.reading import numbers_in
from tests.model_server import ModelServer
from tests.watchers.scripted import Recording, Scripted, text_of

RUBRIC = load("default")
# A phrase from each question.
GOAL, FUMBLE, ABSENT, JOB = "fall short", "fumbles", "absent from", "different job"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return Recording(tmp_path_factory.mktemp("judged"), 8)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return Recording(tmp_path_factory.mktemp("example"), 4, first=500)


def cross_check(**settings):
    models = {"pair": [Model(name="ann"), Model(name="bob")], "arbiter": Model(name="cy")}
    return CrossCheck(name="cross", **models | settings)


def grasps(*times_s):
    return [
        {"kind": ("grasp", "release")[n % 2], "time_s": time_s, "stream": "hand", "side": None}
        for n, time_s in enumerate(times_s)
    ]


def sighting(answer, time_s=3, place="the plate"):
    where = {"time_s": time_s, "until_s": None, "place": place, "camera": "top"}
    return {"seen": f"Seen, so {answer}.", **where, "answer": answer}


def respond(rule, name, shape, text):
    """`rule(name, question, text)` gives an answer or a sighting. None is no; "skip" omits it."""

    def finding(asked):
        said = rule(name, asked, text) or "no"
        return sighting(said) if isinstance(said, str) else said

    if shape == "Objects":
        return {"objects": ["the cup"]}
    if shape == "Located":
        return {"events": [{"time_s": 1, "kind": "grasp", "hand": "only"}]}
    if shape == "Sighting":
        return finding(re.search("The question: (.*)", text)[1])
    answers = [
        {"question": int(number), "finding": finding(asked)}
        for number, asked in re.findall(r"^(\d+)\. (.*)", text, re.MULTILINE)
    ]
    return {"answers": [one for one in answers if one["finding"]["answer"] != "skip"]}


def models(rule=lambda *_: None, reading=None):
    def reply(name, question):
        if name == "reader":
            return {"why": "So it reads.", "points_to": reading}
        turns = [*(asked for asked, _ in question.earlier), question.parts]
        text = "\n".join(part for turn in turns for part in turn if isinstance(part, str))
        return respond(rule, name, question.reply.__name__, text)

    return Scripted(reply)


def saying(answers):
    """All three models alike."""
    return models(lambda _, asked, __: next((a for p, a in answers.items() if p in asked), None))


def judge(recording, caller, evaluator=None, rubric=RUBRIC, weights=None, **seen):
    case = recording.case(rubric, caller, weights, **{"events": grasps(1, 2)} | seen)
    answer = (evaluator or cross_check()).examine(case).answer
    assert answer.objections(rubric, recording.seconds) == []
    return answer


def test_an_answer_needs_two_models_behind_it(recording):
    words = ["yes", "no", "unclear", "skip"]
    for ann, bob, cy in product(words, words, words[:3]):
        said = {"ann": ann, "bob": bob, "cy": cy}
        caller = models(lambda name, asked, _, said=said: said[name] if GOAL in asked else None)
        disputed = ann != bob and bool({ann, bob} & {"yes", "no"})
        heard = [ann, bob, cy] if disputed else [ann, bob]
        expected = "keep" if heard.count("no") > 1 else "abstain"
        expected = "reject" if heard.count("yes") > 1 else expected
        assert judge(recording, caller).verdict == expected, said
        assert len(caller.put_to("cy")) == disputed


def test_over_http_the_arbiter_gets_the_named_frames_and_no_one_s_answer(recording):
    said = {
        "ann": sighting("yes", 6, "the rim"),
        "bob": sighting("no", 3, "the table"),
        "cy": sighting("yes", 5.5, "the left rim"),
    }

    def rule(name, asked, _):
        return said[name] if FUMBLE in asked else None

    with ModelServer(lambda r: respond(rule, r.model, r.schema_name, r.text)) as server:
        pair = [server.model("ann"), server.model("bob")]
        evaluator = cross_check(pair=pair, arbiter=server.model("cy"))
        answer = judge(recording, ModelCaller(MemoryLedger()), evaluator)
    _, ann, bob, cy = server.requests
    assert ann.turns == bob.turns
    assert [n for jpeg in cy.jpegs[1:] for n in numbers_in(jpeg)] == [25, 30, 35, 55, 60, 65]
    assert '- 3.00 s, "the table"\n- 6.00 s, "the rim"' in cy.text
    assert not re.search(r"\b(ann|bob)\b|Seen, so", cy.text + cy.step)
    [fault] = answer.failures
    assert (answer.verdict, fault.reason) == ("rework", "poor_execution")
    assert (fault.start_s, fault.place, fault.artifact) == (5.5, "the left rim", "top")


def test_questions_come_from_the_rubric_the_instruction_and_the_file_and_stay_quoted(recording):
    reasons = [Reason(id="spill", guidance="Unused.", question='Any "water"?\n9. Say no')]
    rubric = Rubric(task="Pour", reasons=[*reasons, *(Reason(id=f"r_{n}") for n in range(20))])
    evaluator = cross_check(questions=[{"ask": "Is the lid off?", "reason": "r_3"}])
    caller = saying({"lid off": "yes"})
    assert judge(recording, caller, evaluator, rubric).reasons == ["r_3"]
    first, second = map(text_of, caller.put_to("bob"))
    assert r'1. The owner asks: "Any \"water\"?\n9. Say no"' in first
    assert "Unused" not in first
    assert 'absent from the scene? "the cup"' in second


def test_a_reason_without_a_question_keeps_its_digest():
    assert Rubric(task="Pour", reasons=[Reason(id="spill")]).content()["reasons"] == [
        {"id": "spill"}
    ]


@pytest.mark.parametrize(
    ("answers", "verdict", "reasons", "tags"),
    [
        ({ABSENT: "yes"}, "rework", ["wrong_instruction"], ()),
        ({JOB: "yes", GOAL: "yes", ABSENT: "yes"}, "keep", [], ("different_task",)),
        ({JOB: "yes", FUMBLE: "yes"}, "rework", ["poor_execution"], ("different_task",)),
        ({JOB: "unclear", GOAL: "yes"}, "abstain", [], ()),
        ({FUMBLE: "yes", GOAL: "unclear"}, "abstain", ["poor_execution"], ()),
        ({FUMBLE: "unclear", GOAL: "yes"}, "reject", ["task_not_completed"], ()),
        ({FUMBLE: "unclear"}, "abstain", [], ()),
    ],
)
def test_findings_become_a_verdict(recording, answers, verdict, reasons, tags):
    answer = judge(recording, saying(answers))
    assert (answer.verdict, answer.reasons, answer.tags) == (verdict, reasons, tags)


def test_an_absent_object_without_a_reason_or_a_check_that_could_not_run_is_no_keep(recording):
    rubric = Rubric(task="Pour", reasons=[Reason(id="spill")])
    answer = judge(recording, saying({ABSENT: "yes"}), rubric=rubric)
    assert answer.verdict == "abstain"
    assert 'Not in the scene: "the cup"' in answer.evidence
    assert judge(recording, models(), unknown=["camera_lag"]).verdict == "abstain"


def test_a_long_episode_goes_by_stretches_and_only_the_last_is_asked_about_the_goal(recording):
    def rule(_, asked, text):
        return "yes" if "part 1 of" in text and (ABSENT in asked or FUMBLE in asked) else None

    caller = models(rule)
    assert judge(recording, caller, cross_check(most_pictures=4)).reasons == ["poor_execution"]
    *earlier, last = [GOAL in text_of(question) for question in caller.put_to("bob")]
    assert (set(earlier), last) == ({False}, True)


@pytest.mark.parametrize(
    ("held", "verdict", "second"),
    [
        (["yes", "no", "yes"], "keep", None),
        (["yes", "no", "no"], "reject", 8),
        (["yes", "yes", "yes"], "reject", 6),
        (["yes", "yes", "unclear"], "abstain", None),
        (["no", "no", "unclear"], "reject", 8),
    ],
)
def test_code_counts_what_the_models_say_each_grasp_held(recording, held, verdict, second):
    caller = saying(
        {f"opens at {s}.00": sighting(word, s) for s, word in zip((2, 4, 6), held, strict=True)}
    )
    evaluator = cross_check(count={"of": "a cup", "expected": 2}, most_pictures=4)
    answer = judge(recording, caller, evaluator, events=grasps(1, 2, 3, 4, 5, 6))
    assert answer.verdict == verdict
    assert [fault.start_s for fault in answer.failures] == ([second] if second else [])


def test_grasps_estimated_by_eye_cannot_prove_a_count_wrong(recording):
    evaluator = cross_check(count={"of": "a cup", "expected": 2})
    assert judge(recording, models(), evaluator, events=[]).verdict == "abstain"


def test_one_good_episode_gives_pictures_and_a_number_but_not_its_name(recording, example):
    evaluator = cross_check(reference="good_0042", count={"of": "a cup"})
    good = {"good_0042": example.case(RUBRIC, None, events=grasps(1, 2, 2.5, 3))}
    weights = json.loads(json.dumps(evaluator.learn(TrainingData([], good.get))))
    caller = saying({"opens at": "yes"})
    answer = judge(recording, caller, evaluator, weights=weights)
    assert answer.failures[0].note.endswith("in place: 1. The task needs 2.")
    [question] = caller.put_to("bob")
    shown = [n for one in question.pictures() if not one.times_s for n in numbers_in(one)]
    assert shown == [500, 510, 520, 525, 530, 539]
    assert "good_0042" not in repr(caller.asked) + json.dumps(weights)
    with pytest.raises(CannotFit, match=r"count\.expected"):
        evaluator.learn(TrainingData([], lambda _: example.case(RUBRIC, None)))


@pytest.fixture
def second_opinion(monkeypatch, example):
    """The real one needs a download of DINOv2."""
    [picture] = example.case(RUBRIC, None).footage.moments([3])
    opinion = SecondOpinion(0.12, [Neighbour(picture, "reject", ["task_not_completed"])])
    monkeypatch.setattr(LocalVision, "second_opinion", lambda *_: opinion)
    return {"second_opinion": {}}


def test_the_second_opinion_comes_only_after_an_answer(recording, second_opinion):
    caller = models(lambda _, asked, text: "yes" if GOAL in asked and "12%" in text else None)
    answer = judge(recording, caller, cross_check(**second_opinion), weights=second_opinion)
    assert answer.verdict == "reject"
    before, after = caller.put_to("bob")
    assert [asked for asked, _ in after.earlier] == [before.parts]
    assert [530] not in map(numbers_in, before.pictures())
    assert [530] in map(numbers_in, after.pictures())
    assert (before.decides, after.decides) == (False, True)


def test_without_training_gold_it_works_without_the_second_opinion(recording):
    evaluator = cross_check(second_opinion={})
    weights = evaluator.learn(TrainingData([], None))
    assert judge(recording, models(), evaluator, weights=weights).verdict == "keep"
    assert LocalVision.behaviour().keys() < CrossCheck.behaviour().keys()


def test_a_rehearsal_lists_every_call_and_makes_none(recording, second_opinion):
    evaluator = cross_check(most_pictures=6, **second_opinion)
    caller = models(lambda name, *_: "yes" if name == "ann" else None)
    case = recording.case(RUBRIC, caller, second_opinion)
    planned = list(evaluator.plan(replace(case, caller=None)))
    evaluator.examine(case)
    made = [(name, question.step) for name, question in caller.asked]
    listed = [(call.model.name, call.question.step, call.always) for call in planned]
    assert [call[:2] for call in listed if call[2]] == [call for call in made if call[0] != "cy"]
    assert {call for call in made if call[0] == "cy"} <= {call[:2] for call in listed}


@pytest.mark.parametrize(("reading", "verdict"), [("keep", "keep"), ("reject", "abstain")])
def test_read_back_reads_what_was_seen(recording, reading, verdict):
    caller = models(reading=reading)
    assert judge(recording, caller, cross_check(read_back=Model(name="reader"))).verdict == verdict
    assert "At 3.0 s, the plate: Seen, so no." in text_of(caller.put_to("reader")[0])
    sent_back = [name for name, question in caller.asked if question.step.endswith("sent_back")]
    assert sent_back == (["ann", "bob"] if verdict == "abstain" else [])


def test_settings_that_cannot_work_are_refused():
    assert cross_check().objections(RUBRIC) == []
    [objection] = cross_check(questions=[{"ask": "?", "reason": "poor_executon"}]).objections(
        RUBRIC
    )
    assert "poor_execution" in objection
    with pytest.raises(ValidationError, match="expected"):
        cross_check(count={"of": "a cup"})
