import numpy as np
import pytest

from checks.findings import NotAssessed
from checks.rules.cameras import camera_black, camera_frozen
from checks.rules.pictures.repeats import repeated_frames
from checks.rules.pictures.run_on import runs_into_next
from checks.rules.pictures.slip import camera_slip
from checks.rules.pictures.tears import torn_frame
from tests.checks.pictures.reels import COUNT, episode, fixed, lit, logbook, moving, placed
from tests.footage import joints

ROWS = np.arange(COUNT)


@pytest.mark.parametrize(("film", "length"), [(fixed, 1), (fixed, 3), (moving, 1)])
@pytest.mark.parametrize("tear", [lambda part: np.roll(part, 40, axis=2), np.zeros_like])
def test_a_torn_frame_is_placed(film, length, tear):
    frames = film()
    frames[30 : 30 + length, 100:] = tear(frames[30 : 30 + length, 100:])
    assert placed(torn_frame(episode(frames))) == [("flag", 3.0, 3 + length / 10)]


def test_a_frame_finished_from_an_earlier_one_is_torn():
    frames = moving()
    frames[30, 100:] = frames[26, 100:]
    assert placed(torn_frame(episode(frames))) == [("flag", 3.0, 3.1)]


def test_a_slight_tear_with_no_seam_is_only_noted():
    frames = fixed()
    frames[30, 40:] = frames[25, 40:]
    assert placed(torn_frame(episode(frames))) == [("note", 3.0, 3.1)]


def test_a_covered_lens_need_not_be_black():
    frames = moving()
    frames[30:50] = np.linspace(30, 55, frames.shape[2])
    assert placed(camera_black(episode(frames))) == [("flag", 3.0, 5.0)]


def test_a_flicker_of_light_is_not_a_tear():
    frames = moving()
    frames[30] = lit(frames[30], 1.12)
    assert placed(torn_frame(episode(frames))) == []


@pytest.mark.parametrize("film", [fixed, moving])
@pytest.mark.parametrize("times", [2, 3])
def test_frames_repeated_during_motion_are_placed(film, times):
    shown = np.where((ROWS >= 30) & (ROWS < 54), ROWS // times * times, ROWS)
    assert placed(repeated_frames(episode(film()[shown]))) == [("flag", 3.0, 5.4)]


def test_a_camera_at_half_the_rate_of_its_recorder_is_only_noted():
    assert placed(repeated_frames(episode(moving()[ROWS // 2 * 2]))) == [("note", None, None)]


def test_a_short_stall_is_told_from_a_pause_by_its_leap():
    stalled = np.where((ROWS > 30) & (ROWS < 36), 30, ROWS)
    paused = np.where(ROWS > 30, np.maximum(ROWS - 5, 30), ROWS)
    assert placed(repeated_frames(episode(moving()[stalled]))) == [("flag", 3.0, 3.6)]
    assert placed(repeated_frames(episode(moving()[paused]))) == []


def test_a_freeze_is_found_through_the_noise_of_heavy_compression():
    frames = moving()
    frames[31:50] = frames[30]
    frames[31:50:2, :20, :20] += 6
    found = placed(camera_frozen(episode(frames, logbook(joints(COUNT)))))
    assert found == [("flag", 3.1, 5.0)]


@pytest.mark.parametrize("px", [6, 30])
@pytest.mark.parametrize("at", [20, 60])
def test_a_fixed_camera_that_shifts_is_flagged_with_the_distance(px, at):
    measured = episode(np.concatenate([fixed()[:at], fixed(offset=px)[at:]]))
    (finding,) = camera_slip(measured)
    assert finding.start_s <= at / 10 < finding.end_s
    assert finding.value == pytest.approx(px / 320, abs=0.01)
    assert placed(runs_into_next(measured)) == placed(torn_frame(measured)) == []


def test_a_camera_that_is_taken_off_is_flagged():
    frames = np.concatenate([fixed()[:25], moving(10, seed=1), fixed(seed=2)[35:]])
    ((level, start_s, end_s),) = placed(camera_slip(episode(frames)))
    assert level == "flag"
    assert start_s <= 2.5 < end_s


def test_a_camera_that_is_knocked_and_springs_back_has_not_slipped():
    frames = fixed()
    frames[30:37] = fixed(offset=20)[30:37]
    assert placed(camera_slip(episode(frames))) == []


def test_a_camera_that_moves_is_not_checked_for_slips():
    shifted = np.concatenate([fixed()[:40], fixed(offset=20)[40:]])
    with_the_arm = logbook(joints(COUNT), speed=np.where(abs(ROWS - 40) < 2, 1.0, 0))
    for measured in (
        episode(moving()),
        episode(shifted, mount="wrist"),
        episode(shifted, with_the_arm),
    ):
        (outcome,) = camera_slip(measured)
        assert isinstance(outcome, NotAssessed)
        assert not outcome.applies


@pytest.mark.parametrize("film", [fixed, moving])
@pytest.mark.parametrize("seed", [0, 1], ids=["same room", "another room"])
@pytest.mark.parametrize("extra", [1, 20])
def test_the_start_of_the_next_attempt_is_placed_and_is_no_slip(film, seed, extra):
    measured = episode(np.concatenate([film(60), film(extra, seed=seed)]))
    assert placed(runs_into_next(measured)) == [("flag", 6.0, 6 + extra / 10)]
    assert placed(camera_slip(measured)) == []


def test_a_cut_with_a_leap_of_the_state_is_a_new_attempt_unless_the_clock_lost_time():
    frames = np.concatenate([fixed()[:60], fixed(row=150)[60:]])
    state = joints(COUNT) + 3 * (ROWS >= 60)[:, None]
    dropout = logbook(state, stamps=ROWS / 10 + 2 * (ROWS >= 60))
    assert placed(runs_into_next(episode(frames, logbook(state)))) == [("flag", 6.0, 8.0)]
    assert placed(runs_into_next(episode(frames, dropout))) == []
