from itertools import pairwise

import numpy as np
import pytest

from evaluators.evidence.footage import Stretch
from tests.evidence.filming import camera, episode, footage
from tests.footage import scene


@pytest.fixture(scope="module")
def pausing(tmp_path_factory):
    """Twenty seconds, at rest from 7 s to 9 s and nearly so from 11 s to 13 s."""
    folder, speed = tmp_path_factory.mktemp("pausing"), np.ones(200, int)
    speed[70:91] = speed[110:131] = 0
    speed[115] = 1
    return episode(folder, camera(folder, frames=scene(201)[speed.cumsum()]), fps=10)


def test_a_short_episode_is_one_stretch(rig, tmp_path):
    assert footage(rig, tmp_path).stretches() == [Stretch(0, 3)]


def test_a_cut_falls_where_the_picture_rests(pausing, tmp_path):
    assert footage(pausing, tmp_path, 20).stretches(15) == [Stretch(0, 8), Stretch(8, 20)]


def test_a_cut_avoids_a_rest_while_something_is_held(pausing, tmp_path):
    seen = footage(pausing, tmp_path, 20, events=[("grasp", 6), ("release", 10)])
    assert seen.stretches(15) == [Stretch(0, 12), Stretch(12, 20)]


@pytest.mark.parametrize("most", [1, 2, 3, 7, 20, 41])
def test_stretches_cover_the_episode_and_each_event_once_within_the_limit(long, tmp_path, most):
    random = np.random.default_rng(most)
    times_s = random.choice(np.arange(1, 2990), 12, replace=False) / 100
    events = [(random.choice(["grasp", "release"]), time_s) for time_s in times_s]
    seen = footage(long, tmp_path, 30.004, events=events)
    stretches = seen.stretches(most)
    assert (stretches[0].start_s, stretches[-1].end_s) == (0, 30.004)
    assert all(a.start_s < a.end_s == b.start_s for a, b in pairwise(stretches))
    timelines = [seen.timeline(stretch, "low") for stretch in stretches]
    assert max(map(len, timelines)) <= most
    stamped = [picture.times_s[0] for timeline in timelines for picture in timeline]
    assert stamped == sorted({*range(30), *times_s, 29.9})
