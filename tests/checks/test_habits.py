import numpy as np
import pytest

from checks.batch import concluded
from checks.findings import Assessment, Finding, NotAssessed
from checks.habits import beside, habits_of, said_once
from checks.relative.reference import Reference
from rubrics.measuring import CheckSettings


def finding(check="camera_lag", value=0.4, level="flag", **fields):
    words = {"stream": "top", "message": "It is off.", "expected": "Better.", "remedy": "Mend it."}
    return Finding(check=check, level=level, value=value, **words | fields)


def episode(*findings, skipped=()):
    skipped = [NotAssessed(check=check, why="No telling.", applies=True) for check in skipped]
    return Assessment(
        findings=list(findings), not_assessed=skipped, duration_s=20, playable=["top"], summary={}
    )


def flagged(batch, **options):
    habits = habits_of(batch)
    shown = [beside(one, habits, **options) for one in batch]
    return [at for at, one in enumerate(shown) if any(f.level == "flag" for f in one.findings)]


def lagging(count=24):
    return [episode(finding(value=0.36 + at % 5 / 50)) for at in range(count)]


def test_a_habit_is_said_once_and_only_a_worse_episode_stays_flagged():
    batch = [*lagging(), episode(finding(value=1.2))]
    [habit] = habits_of(batch)
    assert (habit.finding.level, habit.finding.remedy) == ("flag", "Mend it.")
    assert "All 25 episodes" in habit.finding.message
    assert flagged(batch) == [24]


@pytest.mark.parametrize(("sharing", "sound"), [(2, 0), (7, 3)])
def test_a_fault_of_too_few_episodes_is_no_habit(sharing, sound):
    assert flagged(lagging(sharing) + [episode()] * sound) == list(range(sharing))


def test_episodes_that_could_not_be_assessed_count_neither_way_unless_they_are_most():
    untold = episode(skipped=["camera_lag"])
    assert flagged(lagging(6) + [untold] * 4) == []
    assert flagged(lagging(4) + [untold] * 6) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "other", [{"stream": "wrist"}, {"remedy": "Buy another."}, {"channels": ("elbow",)}]
)
def test_another_cause_under_the_same_check_does_not_hide_behind_a_habit(other):
    assert flagged([*lagging(), episode(finding(), finding(**other))]) == [24]


def test_many_more_of_the_same_is_worse_though_none_is_larger():
    gaps = [finding("timestamp_gap", start_s=at, end_s=at + 0.4) for at in range(15)]
    assert flagged([episode(gaps[0])] * 9 + [episode(*gaps)]) == [9]


def test_a_habit_of_doubtful_notes_hides_no_flag():
    notes = [episode(finding("out_of_focus", 9, "note"))] * 9
    assert flagged([*notes, episode(finding("out_of_focus", 9))]) == [9]


def test_a_habit_that_straddles_the_threshold_is_still_one():
    waits = [finding("idle", s, "flag" if s >= 5 else "note") for s in (4.4, 4.7, 5, 5.2, 5.4, 15)]
    assert flagged([episode(wait) for wait in waits]) == [5]


def test_a_ruinous_fault_keeps_its_flags_and_leads():
    batch = [episode(finding(), finding("camera_black"))] * 5
    mismatch = finding("index_mismatch", None, stream=None)
    said = said_once([mismatch], habits_of(batch))
    assert [one.check for one in said] == ["camera_black", "camera_lag", "index_mismatch"]
    assert flagged(batch) == [0, 1, 2, 3, 4]


def test_a_gate_is_never_softened_by_a_habit():
    assert flagged(lagging(5), gated={"camera_lag"}) == [0, 1, 2, 3, 4]


def test_a_saved_reference_keeps_habits_for_an_episode_that_comes_alone():
    saved = Reference.of([], habits_of(lagging())).model_dump_json()
    habits = Reference.model_validate_json(saved).habits
    levels = [beside(episode(finding(value=s)), habits).findings[0].level for s in (0.4, 1.2)]
    assert levels == ["note", "flag"]


@pytest.mark.parametrize("seed", range(20))
def test_no_flag_goes_unsaid_and_order_does_not_matter(seed):
    rng = np.random.default_rng(seed)
    chances = dict(
        zip(["camera_lag", "idle", "index_mismatch"], rng.uniform(0.5, 1, 3), strict=True)
    )
    batch = [
        episode(*(finding(c, 5 + rng.lognormal()) for c, p in chances.items() if rng.random() < p))
        for _ in range(12)
    ]
    habits = habits_of(batch)
    said = {habit.finding.check for habit in habits if habit.finding.level == "flag"}
    for before in batch:
        after = beside(before, habits).findings
        assert len(after) == len(before.findings)
        assert {one.check for one in after if one.level == "note"} <= said
    assert flagged(batch[::-1]) == sorted(11 - at for at in flagged(batch))


def test_a_note_on_the_dataset_does_not_stand_for_a_habit_that_is_a_flag():
    said = said_once([finding(level="note", remedy="Another.")], habits_of(lagging()))
    assert [one.level for one in said] == ["flag", "note"]


def test_a_channel_that_one_episode_of_a_few_shows_is_no_part_of_their_habit():
    usual, other = finding(channels=("thumb",)), finding(channels=("elbow",))
    assert flagged([episode(usual)] * 3 + [episode(usual, other)]) == [3]


def test_many_more_brief_faults_are_worse_though_they_cover_little():
    tears = [finding("torn_frame", 1, start_s=at, end_s=at + 0.03) for at in range(15)]
    assert flagged([episode(tears[0])] * 8 + [episode(*tears[:3]), episode(*tears)]) == [9]


def stills(check, *lengths):
    ends = [(s, "flag" if s >= 1 else "note") for s in lengths]
    return [episode(finding(check, s, level, start_s=0, end_s=s)) for s, level in ends]


def test_a_flag_that_stands_is_not_put_down_to_a_habit_that_is_only_a_note():
    shown, [habit] = concluded(stills("camera_frozen", 0.8, 0.9, 0.9, 1.2), CheckSettings(), None)
    assert habit.finding.level == "note"
    assert [one.findings[0].habit for one in shown] == [True, True, True, False]


@pytest.mark.parametrize("is_frozen", [False, True])
def test_a_threshold_that_was_set_outranks_a_habit_of_smaller_findings(is_frozen):
    batch = stills("idle", 0.8, 0.9, 0.9, 1.2)
    reference = Reference.of([], habits_of(batch)) if is_frozen else None
    settings = CheckSettings(tuning=[{"check": "idle", "threshold": 1}])
    shown, _ = concluded(batch, settings, reference)
    assert [one.findings[0].level for one in shown] == ["note", "note", "note", "flag"]
