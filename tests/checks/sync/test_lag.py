import numpy as np
import pytest

from checks.measure import measure
from checks.measurements import Measurements
from checks.rules.sync import offsets
from checks.rules.sync.lag import camera_lag
from episodes.formats import open_dataset
from tests.checks.sync.rig import TIMES, arm, camera, episode, filmed, flags, trace
from tests.needs import data


def lagging(lag_s, state=None):
    return episode([camera(arm(1, TIMES - lag_s))], trace(arm(1) if state is None else state))


@pytest.mark.parametrize("lag_s", [-1.5, -0.3, 0.35, 0.8, 2])
def test_a_lag_is_flagged_with_its_sign_and_size(lag_s):
    [finding] = flags(camera_lag(lagging(lag_s)))
    assert finding.value == pytest.approx(lag_s, abs=0.05)
    assert ("behind" in finding.message) == (lag_s > 0)


def test_a_small_offset_is_told_but_not_reported():
    assert list(camera_lag(lagging(0.12))) == []
    assert offsets(lagging(0.12)) == {"top": pytest.approx(0.12, abs=0.03)}


def test_only_the_late_camera_is_flagged_whatever_its_rate():
    slow = TIMES[::6]
    cameras = [camera(arm(1)), camera(arm(1, slow - 0.6), "side", times=slow)]
    [finding] = flags(camera_lag(episode(cameras, trace(arm(1)))))
    assert (finding.stream, finding.value) == ("side", pytest.approx(0.6, abs=0.05))


def test_units_holes_and_resting_joints_do_not_matter():
    resting = np.random.default_rng(0).integers(2047, 2050, (len(TIMES), 20))
    ticks = np.hstack([np.round(arm(1) * 650), resting])
    ticks[100:130], ticks[300, 2] = np.nan, np.inf
    assert offsets(lagging(0.5, ticks)) == {"top": pytest.approx(0.5, abs=0.05)}


@pytest.mark.parametrize("lag_s", [TIMES / 20, 1.0 * (TIMES > 10)], ids=["steady", "step"])
def test_drift_is_flagged_with_its_largest_offset(lag_s):
    [finding] = flags(camera_lag(lagging(lag_s)))
    assert "starts in step" in finding.message
    assert finding.value == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("start", range(0, 500, 100))
def test_a_freeze_a_black_stretch_and_frozen_joints_are_not_lag(start):
    span, sound = slice(start, start + 99), camera(arm(1))
    frozen, levels, held = np.array(sound.change), sound.levels.copy(), arm(1)
    frozen[span], frozen[span.stop], levels[span], held[span] = 0, 40, 0, held[start]
    for faulty in (
        episode([filmed(frozen)], trace(arm(1))),
        episode([filmed(frozen, levels=levels)], trace(arm(1))),
        episode([sound], trace(held)),
    ):
        assert list(camera_lag(faulty)) == []
        assert offsets(faulty) == {"top": pytest.approx(0, abs=0.05)}


def test_a_robot_at_rest_cannot_be_lined_up():
    resting = lagging(0, np.ones((len(TIMES), 6)))
    assert [each.applies for each in camera_lag(resting)] == [True]
    assert offsets(resting) == {}


def test_it_does_not_apply_to_plain_video():
    plain = Measurements(cameras=[camera(arm(1))])
    assert [each.applies for each in camera_lag(plain)] == [False]


@pytest.mark.parametrize(("name", "index"), [("lerobot-v21-cr5", 2), ("lerobot-v21-g1", 5)])
def test_a_real_recording_is_in_step_until_its_camera_is_delayed(name, index):
    real = measure(open_dataset(data(name)).episodes[index])
    [view] = real.cameras
    late = view.model_copy(update={"times_s": [time_s + 0.7 for time_s in view.times_s]})
    assert flags(camera_lag(real)) == []
    [finding] = flags(camera_lag(real.model_copy(update={"cameras": [late]})))
    assert finding.value == pytest.approx(0.7, abs=0.2)
