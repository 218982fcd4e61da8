import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluators.watchers.annotator.ruling import rule
from rubrics import files
from rubrics.answers import Failure
from tests.watchers.annotating import FAILURE, HARMLESS, MISTAKE, SPAN, SUCCESS, annotation

RUBRIC = files.load("default")
FUMBLE = {"reason": "poor_execution", "severity": "high"}
PERSON = SPAN | {"kind": "person_in_scene", "camera": "top"}
SWEEPING = SPAN | {"name": "sweep", "result": "success", "hands_hidden_by": None, **HARMLESS}


@pytest.mark.parametrize(
    ("changes", "verdict", "reasons"),
    [
        ({}, "keep", []),
        ({"outcome": FAILURE}, "reject", ["task_not_completed"]),
        ({"outcome": FAILURE | {"reason": None}}, "reject", ["task_not_completed"]),
        ({"outcome": SUCCESS | {"result": "unclear"}}, "abstain", []),
        ({"outcome": SUCCESS | {"severity": "high"}}, "abstain", []),
        ({"outcome": SUCCESS | {"reason": "task_not_completed"}}, "abstain", []),
        ({"instruction": {"match": "same", "corrected": None, **FUMBLE}}, "abstain", []),
        ({"activities": [SWEEPING | FUMBLE]}, "abstain", []),
        ({"activities": [SWEEPING]}, "keep", []),
        ({"claims": [{"object": "cup", "seen": "no"}]}, "abstain", []),
        ({"mistakes": [MISTAKE]}, "keep", []),
        ({"mistakes": [MISTAKE | {"severity": "medium"}]}, "abstain", []),
        ({"mistakes": [MISTAKE | FUMBLE]}, "rework", ["poor_execution"]),
        ({"mistakes": [MISTAKE | FUMBLE | {"severity": "low"}]}, "keep", ["poor_execution"]),
        (
            {"mistakes": [MISTAKE | {"reason": "task_not_completed"}]},
            "reject",
            ["task_not_completed"],
        ),
        (
            {"faults": [PERSON | {"reason": "recording_fault", "severity": "medium"}]},
            "reject",
            ["recording_fault"],
        ),
        ({"activities": [SWEEPING | {"result": "unclear"}]}, "abstain", []),
        ({"activities": [SWEEPING | {"result": "failure"}]}, "abstain", []),
        ({"instruction": {"match": "different", "corrected": "Pour", **HARMLESS}}, "abstain", []),
    ],
)
def test_the_rubric_weighs_what_the_model_saw(changes, verdict, reasons):
    answer = rule(annotation(**changes), RUBRIC)
    assert (answer.verdict, answer.reasons) == (verdict, reasons)


def test_a_success_that_is_undone_says_when_and_offers_a_trim():
    undone = FAILURE | {"result": "undone", "goal_s": 3.0, "failed_s": 5.0}
    [failure] = rule(annotation(outcome=undone), RUBRIC).failures
    assert (failure.start_s, failure.fix, failure.place) == (5, "trim", FAILURE["place"])


def test_a_measured_fault_counts_though_the_model_saw_none():
    gap = Failure(reason="recording_fault")
    assert rule(annotation(), RUBRIC, [gap]).verdict == "reject"


WEIGHTS = st.fixed_dictionaries(
    {
        "severity": st.sampled_from(["high", "medium", "low"]),
        "reason": st.sampled_from([None, *(reason.id for reason in RUBRIC.reasons)]),
    }
)


@given(st.sampled_from(["success", "undone", "failure", "unclear"]), WEIGHTS, st.lists(WEIGHTS))
def test_only_a_success_with_harmless_mistakes_is_kept(result, weight, mistakes):
    said = annotation(
        outcome=SUCCESS | weight | {"result": result}, mistakes=[MISTAKE | m for m in mistakes]
    )
    answer = rule(said, RUBRIC)
    assert not answer.objections(RUBRIC, duration_s=1)
    if answer.verdict == "keep":
        assert result == "success"
        assert all(mistake["severity"] == "low" for mistake in mistakes)
