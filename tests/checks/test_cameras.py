from functools import partial

import numpy as np
import pytest

from checks.assess import assess
from checks.measure import measure
from checks.rules.cameras import camera_black, camera_frozen
from episodes.formats import open_dataset
from tests.checks.outcomes import flags, placed
from tests.footage import Take, joints, scene, write_lerobot, write_video

GATES = {"camera_black": camera_black, "camera_frozen": camera_frozen}


def assess_all(path):
    return [assess(measure(episode), GATES) for episode in open_dataset(path).episodes]


def assess_take(root, take):
    return assess_all(write_lerobot(root, [take]))[0]


def frozen(start, stop):
    frames = scene(60)
    frames[start:stop] = frames[start]
    return frames


@pytest.mark.parametrize(("start", "stop"), [(20, 40), (0, 25), (35, 60)])
def test_a_still_picture_while_the_robot_moves_is_flagged(tmp_path, start, stop):
    (finding,) = assess_take(tmp_path, Take(60, frames=frozen(start, stop))).findings
    assert (finding.check, finding.level) == ("camera_frozen", "flag")
    assert (finding.start_s, finding.end_s) == pytest.approx((start / 10, stop / 10), abs=0.25)


def test_a_camera_frozen_from_start_to_end_covers_the_episode(tmp_path):
    episode = assess_take(tmp_path, Take(60, frames=frozen(0, 60)))
    assert placed(episode) == [("camera_frozen", "flag", None, None)]


def test_a_still_picture_of_a_resting_robot_is_sound_despite_sensor_noise(tmp_path):
    state = joints(60)
    state[20:40] = state[20]
    state[:, 2] = np.random.default_rng(0).normal(0, 1e-4, 60)
    assert assess_take(tmp_path, Take(60, frames=frozen(20, 40), state=state)).findings == []


def test_a_view_that_eases_to_rest_while_another_arm_moves_is_only_noted(tmp_path):
    pace = np.clip((np.abs(np.arange(100) - 50) - 10) / 20, 0, 1)
    glow = 0.6 + 0.4 * np.sin(np.cumsum(pace) / 5)
    frames = (scene(1) * glow[:, None, None, None]).astype(np.uint8)
    episode = assess_take(tmp_path, Take(100, frames=frames))
    assert [found[:2] for found in placed(episode)] == [("camera_frozen", "note")]


def test_a_live_view_from_an_arm_that_rests_all_episode_is_only_noted(tmp_path):
    frames = scene(1) * np.linspace(0.9, 0.94, 60)[:, None, None, None]
    episode = assess_take(tmp_path, Take(60, frames=frames.astype(np.uint8)))
    assert placed(episode) == [("camera_frozen", "note", None, None)]


def test_a_still_picture_without_a_log_is_only_noted(tmp_path):
    (episode,) = assess_all(write_video(tmp_path / "a.mp4", frozen(10, 50)))
    assert [found[:2] for found in placed(episode)] == [("camera_frozen", "note")]


def test_a_new_threshold_needs_only_the_stored_measurements(tmp_path):
    write_lerobot(tmp_path, [Take(60, frames=frozen(20, 28))])
    measurements = measure(open_dataset(tmp_path).episodes[0])
    stricter = {"camera_frozen": partial(camera_frozen, threshold=0.5)}
    assert flags(assess(measurements, GATES)) == set()
    assert flags(assess(measurements, stricter)) == {"camera_frozen"}


@pytest.mark.parametrize(
    ("shade", "stop", "level"),
    [(0, 25, "flag"), (255, 25, "flag"), (0, 12, "note"), (128, 25, "flag")],
)
def test_a_blank_view_is_placed_and_not_also_called_frozen(tmp_path, shade, stop, level):
    frames = scene(30)
    frames[10:stop] = shade
    episode = assess_take(tmp_path, Take(frames=frames))
    assert placed(episode) == [("camera_black", level, 1.0, stop / 10)]


def test_a_view_that_fades_into_a_plain_surface_is_only_noted(tmp_path):
    contrast = np.clip((np.abs(np.arange(60) - 30) - 8) / 15, 0, 1)[:, None, None, None]
    frames = (128 + (scene(60) - 128.0) * contrast).astype(np.uint8)
    episode = assess_take(tmp_path, Take(60, frames=frames))
    assert [found[:2] for found in placed(episode)] == [("camera_black", "note")]


def test_a_dim_view_is_not_black(tmp_path):
    assert assess_take(tmp_path, Take(frames=scene(30) // 5)).findings == []


def test_a_depth_map_may_be_dark(tmp_path):
    feature = {"dtype": "video", "info": {"video.is_depth_map": True}}
    take = Take(frames=scene(30) * 0)
    write_lerobot(tmp_path, [take], info={"features": {"observation.images.top": feature}})
    assert assess_all(tmp_path)[0].findings == []
