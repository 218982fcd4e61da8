"""The structural checks, where each stream has its own clock."""

import numpy as np
import pytest

from checks.measurements import Measurements
from checks.rules.content import missing_values
from checks.rules.structure import frame_count, index_mismatch
from checks.rules.timing import clock, timestamp_gap
from episodes.formats.episode import Defect
from tests.checks.joints.robots import TIMES, arm, camera, found, log, trace


@pytest.mark.parametrize(("rows", "expected"), [(100, []), (99, []), (80, [("flag", 16, 20)])])
def test_a_slower_log_must_only_end_with_the_video(rows, expected):
    episode = Measurements(cameras=[camera()], logs=[log(trace("state", arm()[:rows]), rate=5)])
    assert found(frame_count(episode)) == expected


def test_a_log_that_declares_only_a_rate_blocks_no_gate():
    episode = Measurements(logs=[log(trace("state", arm()))])
    assert [each.applies for each in (*clock(episode), *timestamp_gap(episode))] == [False, False]


@pytest.mark.parametrize(("role", "level"), [("state", "flag"), ("other", "note")])
def test_a_gap_is_flagged_only_in_a_stream_that_should_be_steady(role, level):
    stamps = (TIMES + (TIMES > 5)).tolist()
    episode = Measurements(logs=[log(trace(role, arm()), stamps_s=stamps, fps=None)])
    assert [(each.level, each.value) for each in timestamp_gap(episode)] == [(level, 1.05)]


def test_each_log_is_held_to_its_own_rate():
    state = trace("state", arm())
    logs = [log(state, rate=rate, name=f"{rate}", stamps_s=TIMES.tolist()) for rate in (20, 30)]
    assert [each.stream for each in clock(Measurements(logs=logs))] == ["30"]


@pytest.mark.parametrize(("role", "count"), [("state", 1), ("track", 0), ("mask_area", 0)])
def test_a_lost_track_is_not_a_missing_value(role, count):
    holed = trace(role, np.full((10, 1), np.nan), holes=[(0, 10)])
    assert len(found(missing_values(Measurements(logs=[log(holed)])))) == count


def test_a_defect_is_reported_without_a_shared_rate():
    defect = Defect(message="Wrong.", expected="Right.", remedy="Mend it.")
    assert found(index_mismatch(Measurements(defects=[defect]))) == [("flag", None, None)]
