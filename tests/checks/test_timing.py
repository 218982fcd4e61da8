import numpy as np
import pytest

from checks.measure import measure
from checks.measurements import Measurements
from checks.rules.timing import clock, timestamp_gap
from episodes.formats import open_dataset
from tests.checks.outcomes import assess_all, assess_take, placed
from tests.checks.pictures.reels import logbook
from tests.footage import Take, joints, scene, write_lerobot, write_video

ROWS = np.arange(30)


@pytest.mark.parametrize(
    ("timestamps", "finding"),
    [
        (ROWS / 10 + (ROWS > 10) * 0.8, ("timestamp_gap", "flag", 1.0, 1.2)),
        (ROWS / 10 + (ROWS > 10) * 0.17, ("timestamp_gap", "note", 1.0, 1.2)),
        (ROWS / 10 - (ROWS > 10) * 0.5, ("clock", "flag", 1.0, 1.2)),
        (np.minimum(ROWS, 20) / 10, ("clock", "flag", 2.0, 3.0)),
        (ROWS / 7, ("clock", "flag", None, None)),
        (ROWS / 10 + 0.06, ("clock", "note", None, None)),
        (np.where(ROWS == 4, np.nan, ROWS / 10), ("missing_values", "flag", 0.4, 0.5)),
    ],
    ids=["dropout", "late", "backwards", "stopped", "rate", "past the video", "no stamp"],
)
def test_a_faulty_clock_is_placed_where_the_picture_plays(tmp_path, timestamps, finding):
    found = placed(assess_take(tmp_path, Take(timestamps=timestamps)))
    assert found[0] == finding
    assert all(level == "note" for check, level, _, _ in found[1:] if check != "sped_up")


def test_a_wall_clock_with_ordinary_jitter_has_no_findings(tmp_path):
    timestamps = ROWS / 10 + np.random.default_rng(0).uniform(0, 0.02, 30)
    assert assess_take(tmp_path, Take(timestamps=timestamps)).findings == []


def test_a_pause_in_a_plain_video_is_only_a_note(tmp_path):
    video = write_video(tmp_path / "a.mp4", scene(30), times=ROWS / 10 + (ROWS > 10) * 2)
    assert placed(assess_all(video)[0]) == [("timestamp_gap", "note", 1.0, 3.2)]


def test_a_lower_threshold_finds_a_shorter_gap_and_a_smaller_error_of_rate(tmp_path):
    take = Take(timestamps=ROWS / 10.5 + (ROWS > 10) * 0.1)
    [episode] = open_dataset(write_lerobot(tmp_path, [take])).episodes
    measured = measure(episode)
    assert [*timestamp_gap(measured), *clock(measured)] == []
    [gap], [rate] = timestamp_gap(measured, threshold=0.15), clock(measured, threshold=0.03)
    assert (gap.value, rate.value) == pytest.approx((0.195, 0.05), abs=0.002)
    assert rate.level == "flag"


@pytest.mark.parametrize(
    ("speed", "gap_s", "level"), [(1, 0.3, "flag"), (0, 0.3, "note"), (0, 1, "flag")]
)
def test_a_brief_gap_while_the_robot_rests_loses_nothing(speed, gap_s, level):
    log = logbook(joints(30), speed=np.full(30, speed), stamps=ROWS / 10 + (ROWS > 10) * gap_s)
    assert [finding.level for finding in timestamp_gap(Measurements(logs=[log]))] == [level]
