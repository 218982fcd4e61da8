from pathlib import Path
from types import SimpleNamespace

import pytest

from batches.rework.fixes import (
    Instruct,
    Mask,
    Pace,
    Recaption,
    Shift,
    Split,
    Swap,
    Trim,
    pieces_of,
)
from batches.rework.proposals import propose
from checks.findings import Assessment, Finding
from episodes.formats.episode import Camera, Caption, Episode
from episodes.formats.sources import Video
from inputs.errors import BadInput
from rubrics.answers import Failure

SOURCE = Episode(
    root=Path("/data"),
    name="take",
    instruction="Stack",
    cameras=[Camera(name=n, source=Video(path=f"{n}.mp4"), mount="wrist") for n in "ab"],
    captions=[Caption(start_s=0, end_s=4, text="reach"), Caption(start_s=4, end_s=9, text="lift")],
)


def found(check, level="flag", **fields):
    return Finding(check=check, level=level, message="Seen.", expected="", remedy="", **fields)


def proposals(*wrong, annotation=None):
    assessment = Assessment(
        findings=[one for one in wrong if isinstance(one, Finding)],
        not_assessed=[],
        camera_offsets_s={"a": 0.4},
        duration_s=20,
        playable=[],
        summary={},
    )
    failures = [one for one in wrong if isinstance(one, Failure)]
    return propose(SOURCE, assessment, failures, annotation)


def proposed(*wrong, annotation=None):
    return [(one.fix, one.likely) for one in proposals(*wrong, annotation=annotation)]


def failed(fix, start_s=None, end_s=None):
    return Failure(reason="poor_execution", fix=fix, start_s=start_s, end_s=end_s)


@pytest.mark.parametrize(
    ("wrong", "fix", "likely"),
    [
        (found("idle", start_s=0, end_s=6), Trim(start_s=6), True),
        (found("idle", start_s=14, end_s=20), Trim(end_s=14), True),
        (found("idle", "note", start_s=5, end_s=8), Mask(start_s=5, end_s=8), False),
        (found("runs_into_next", start_s=17, end_s=20), Trim(end_s=17), True),
        (found("frame_count", start_s=19.9, end_s=20), Trim(end_s=19.9), True),
        (found("camera_lag", stream="a", value=0.4), Shift(camera="a", lag_s=0.4), True),
        (found("track_lag", stream="b", value=-0.5), Shift(camera="b", lag_s=-0.5), True),
        (found("sped_up", value=1.5), Pace(speed=1.5), True),
        (found("cameras_swapped", stream="b"), Swap(camera="a", other="b"), True),
        (failed("trim", 15), Trim(end_s=15), True),
        (failed("split", 8, 10), Split(start_s=8, end_s=10), True),
        (failed("split", 8, 20), Split(start_s=8), True),
        (failed("mask", 1, 2), Mask(start_s=1, end_s=2), True),
        (failed("swap_cameras"), Swap(camera="a", other="b"), True),
        (failed("relabel"), Instruct(text="Stack"), False),
        (failed("relabel", 5, 6), Recaption(caption=1, text="lift"), False),
    ],
)
def test_each_fault_has_its_proposal(wrong, fix, likely):
    assert proposed(wrong) == [(fix, likely)]


@pytest.mark.parametrize(
    ("severity", "span", "fixes"),
    [
        ("medium", (17, 20), [Trim(end_s=17)]),
        ("medium", (0, 1.1), [Trim(start_s=1.1)]),
        ("low", (0, 1.1), [Trim(start_s=1.1)]),
        ("medium", (5, 8), [Mask(start_s=5, end_s=8)]),
        ("medium", (0, 20), []),
        ("high", (17, 20), []),
    ],
)
def test_a_mendable_span_proposes_a_trim_or_a_mask_unasked(severity, span, fixes):
    failure = failed(None, *span).model_copy(update={"severity": severity})
    assert proposed(failure) == [(fix, True) for fix in fixes]


def test_a_slight_span_beside_a_graver_fault_is_only_a_doubt():
    slight = failed(None, 0, 2).model_copy(update={"severity": "low"})
    assert proposed(slight, failed("reprocess")) == [(Trim(start_s=2), False)]


def test_nothing_is_proposed_for_what_no_simple_fix_mends():
    drift, still = found("camera_lag", stream="a", value=0.9), found("idle", start_s=0, end_s=20)
    assert proposed(drift, still, failed("reprocess", 1, 2), failed("trim")) == []


def test_a_judges_word_confirms_what_was_only_noted():
    noted = found("sped_up", "note", value=1.2)
    assert proposed(noted, failed("retime")) == [(Pace(speed=1.2), True)]


def test_an_annotation_gives_the_goal_frame_and_the_words():
    annotation = SimpleNamespace(
        outcome=SimpleNamespace(result="undone", goal_s=12, failed_s=12.2),
        instruction=SimpleNamespace(match="part", corrected="Lift"),
    )
    assert proposed(failed("relabel"), annotation=annotation) == [
        (Trim(end_s=12.2), True),
        (Instruct(text="Lift"), True),
    ]


@pytest.mark.parametrize(
    ("wrong", "ticked"),
    [
        (found("runs_into_next", start_s=17, end_s=20), False),
        (found("idle", start_s=0, end_s=6), False),
        (found("camera_lag", stream="a", value=0.4), False),
        (failed("trim", 15), False),
        (failed(None, 17, 20).model_copy(update={"severity": "medium"}), False),
        (failed("split", 8, 10), False),
        (failed("split", 8), True),
        (failed("mask", 1, 2), True),
        (found("sped_up", value=1.5), True),
    ],
)
def test_only_a_fix_that_deletes_nothing_is_ticked(wrong, ticked):
    assert [one.ticked for one in proposals(wrong)] == [ticked]


def test_trims_splits_and_masks_combine():
    fixes = [Trim(start_s=2), Trim(end_s=18), Split(start_s=8, end_s=10), Split(start_s=19)]
    pieces = pieces_of(SOURCE, [*fixes, Mask(start_s=7, end_s=11)], 20)
    assert [(p.span, p.masks) for p in pieces] == [((2, 8), ((7, 8),)), ((10, 18), ((10, 11),))]


@pytest.mark.parametrize(
    ("fixes", "said"),
    [
        ([], "at least one"),
        ([Trim(), Instruct(text="Stack")], "change nothing"),
        ([Trim(start_s=25)], "ends at 20.00 s"),
        ([Trim(start_s=9), Trim(end_s=5)], "leave nothing"),
        ([Split(start_s=0.1)], "less than 0.3 s"),
        ([Shift(camera="a", lag_s=30)], "less than 0.3 s"),
        ([Mask(end_s=12), Mask(start_s=10)], "every frame"),
        ([Swap(camera="a", other="c")], "no camera 'c'"),
        ([Recaption(caption=2)], "no caption 3"),
        ([Instruct(text=" ")], "Write the corrected"),
        ([Pace(speed=2), Pace(speed=3)], "one pace"),
    ],
)
def test_fixes_that_do_not_fit_are_refused(fixes, said):
    with pytest.raises(BadInput, match=said):
        pieces_of(SOURCE, fixes, 20)
