"""What sound rigs do that looks like a fault."""

import numpy as np
import pytest

from checks.rules.joints.idle import idle
from checks.rules.pictures.repeats import repeated_frames
from checks.rules.pictures.run_on import runs_into_next
from checks.rules.pictures.slip import camera_slip
from checks.rules.pictures.tears import torn_frame
from tests.checks.pictures.reels import COUNT, episode, fixed, lit, logbook, moving, placed, room
from tests.footage import joints

ROWS = np.arange(COUNT)


def flags(outcomes):
    return [place for place in placed(outcomes) if place[0] == "flag"]


def at_rest(row=60):
    """The thing stops half way, and only a curtain stirs."""
    frames = fixed(40, row=row)[np.minimum(ROWS, 39)]
    frames[:, 220:, :40] = (100 + 12 * (ROWS % 2))[:, None, None]
    return frames


@pytest.mark.parametrize("lamp", [np.s_[20:60, 200:250], np.s_[:, 100:]], ids=["small", "flood"])
@pytest.mark.parametrize("burns", [np.s_[60:], np.s_[20:60]], ids=["comes on", "goes off"])
def test_a_lamp_that_the_task_switches_is_no_new_attempt(lamp, burns):
    frames = lit(at_rest(), 0.9)
    frames[burns, *lamp] = 250
    resting = logbook(joints(COUNT), speed=np.zeros(COUNT))
    assert placed(runs_into_next(episode(frames, resting))) == []


def test_a_thing_that_moves_in_an_instant_shows_a_cut_only_if_the_robot_rests():
    frames = at_rest()
    frames[60:] = at_rest(row=150)[60:]
    working, resting = logbook(joints(COUNT)), logbook(joints(COUNT), speed=np.zeros(COUNT))
    assert placed(runs_into_next(episode(frames))) == []
    assert placed(runs_into_next(episode(frames, working))) == []
    assert placed(runs_into_next(episode(frames, resting))) == [("flag", 6.0, 8.0)]


def test_a_recording_that_pauses_for_its_policy_neither_repeats_nor_rests_nor_runs_on():
    chunk, step = np.divmod(np.arange(160), 8)
    there_and_back = 70 - np.abs(70 - 7 * chunk)
    frames = fixed()[there_and_back]
    frames[:, 200:230, 20:60] = (100 + step**2 // 2)[:, None, None]
    measured = episode(frames)
    for check in (repeated_frames, idle, runs_into_next):
        assert placed(check(measured)) == []


@pytest.mark.parametrize("seed", range(8))
def test_a_slow_camera_with_an_unsteady_clock_is_noted_once(seed):
    fresh = np.random.default_rng(seed).random(COUNT) < 0.65
    shown = np.maximum.accumulate(ROWS * fresh)
    found = placed(repeated_frames(episode(moving()[shown])))
    assert found == [("note", None, None)]


def test_a_flicker_of_light_before_a_fixed_camera_is_no_tear():
    frames = fixed()
    frames[30] = lit(frames[30], 0.8)
    assert flags(torn_frame(episode(frames))) == []


def test_a_thing_that_flits_through_one_frame_is_no_tear():
    frames = fixed()
    y, x = np.ogrid[:240, :320]
    frames[30][np.hypot(y - 180, x - 200) < 35] = 255
    assert flags(torn_frame(episode(frames))) == []


@pytest.mark.parametrize(("sway_px", "level"), [(0, "flag"), (1, "note")])
def test_a_turn_of_the_head_that_wears_a_camera_is_only_noted(sway_px, level):
    view, frames = room(), []
    for row in ROWS:
        top, left = sway_px * (row // 5 % 2), sway_px * (row // 5 % 2) + 30 * (row >= 40)
        frames.append(view[top : top + 240, left : left + 320].copy())
        frames[-1][60:130, 10 + 3 * row : 60 + 3 * row] = 235
    assert [place[0] for place in placed(camera_slip(episode(np.array(frames))))] == [level]
