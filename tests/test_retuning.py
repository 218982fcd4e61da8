import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.findings import Finding
from checks.tuning import tuned_findings
from inputs.errors import BadInput
from rubrics.files import as_yaml, load, parse_typed
from rubrics.measuring import Tuning
from rubrics.retuning import just_beyond, quietened, retuned, with_tuning
from rubrics.thresholds import THRESHOLDS

DEFAULT = load("default")
TUNED = """
extends: default
checks:
  tuning:
    - {check: idle, threshold: 12}
    - {check: idle, stream: "/arm: left", level: silent}
"""
STREAMS = st.sampled_from([None, "top", "wrist"])
TUNINGS = st.lists(
    st.builds(
        lambda stream, said: Tuning(check="idle", stream=stream, **said),
        STREAMS,
        st.sampled_from(
            [*({"level": one} for one in ("flag", "note", "silent")), {"threshold": 7}]
        ),
    ),
    unique_by=lambda one: one.stream,
)


def flags(rubric):
    words = {"message": "", "expected": "", "remedy": ""}
    found = (
        Finding(check="idle", level="flag", stream=stream, value=value, **words)
        for stream in ("top", "wrist", "other")
        for value in (6, 8)
    )
    return {one for one in tuned_findings(found, rubric.checks) if one.level == "flag"}


def test_tuning_survives_a_template_and_the_editors_text():
    rubric = parse_typed(TUNED)
    assert [one.stream for one in rubric.checks.tuning] == [None, "/arm: left"]
    assert parse_typed(as_yaml(rubric)).digest == rubric.digest
    assert with_tuning(rubric, []).digest == DEFAULT.digest


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("{check: idle}", "give a level, a threshold or both"),
        ("{check: unreadable, threshold: 2}", "threshold: unreadable has no threshold"),
        ("{check: idle, level: note}", "idle is tuned twice"),
        ("{check: clock, level: off}", "level: Input should be 'flag', 'note' or 'silent'"),
    ],
)
def test_a_mistake_in_tuning_is_told_with_its_line(entry, said):
    with pytest.raises(BadInput, match=r"line 7: checks\.tuning\[2\]") as refusal:
        parse_typed(f"{TUNED}    - {entry}\n")
    assert said in str(refusal.value)


@given(st.sampled_from(["idle", "low_resolution"]), st.floats(1e-6, 1e6))
def test_the_offered_threshold_spares_its_finding_and_little_more(check, size):
    threshold = just_beyond(check, size)
    assert not THRESHOLDS[check].is_met(size, float(f"{threshold:g}"))
    assert threshold == pytest.approx(size, rel=0.101)


@given(TUNINGS, TUNINGS)
def test_a_change_that_is_called_quieter_adds_no_flag_and_names_what_it_takes(before, after):
    old, new = with_tuning(DEFAULT, before), with_tuning(DEFAULT, after)
    if (checks := quietened(old, new)) is not None:
        assert flags(new) <= flags(old)
        assert {one.check for one in flags(old) - flags(new)} <= checks


def test_a_threshold_on_one_stream_takes_effect_though_the_rest_only_note():
    noted = with_tuning(DEFAULT, [Tuning(check="idle", level="note")])
    rubric = retuned(noted, "idle", "top", Tuning(check="idle", stream="top", threshold=7))
    assert [(one.stream, one.value) for one in flags(rubric)] == [("top", 8)]
