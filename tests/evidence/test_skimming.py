import numpy as np
import pytest

from episodes.formats import open_dataset
from episodes.formats.frames import read_frames
from evaluators.evidence.skimming import Unskimmable, skim
from tests import needs
from tests.footage import Take, scene, write_lerobot, write_video


def variable_rate(folder):
    times = np.cumsum(np.random.default_rng(0).uniform(0.03, 0.3, 60))
    return write_video(folder / "take.mp4", scene(60), times=times)


def shared_file(folder):
    return write_lerobot(folder / "set", [Take(length=n) for n in (17, 31, 9)], version="v3.0")


def real_av1(folder):
    return needs.data("lerobot-v30-cr5")


@pytest.mark.parametrize("make", [variable_rate, shared_file, real_av1])
def test_skimming_gives_the_times_and_pixels_that_playing_does(make, tmp_path):
    episode = open_dataset(make(tmp_path)).episodes[-2:][0]
    [camera] = episode.cameras
    played = list(read_frames(episode, camera))
    wanted = sorted({0, 1, len(played) - 1, *range(3, len(played), 7)})
    with skim(episode.root / camera.source.path, camera.source.window) as film:
        assert film.file_times_s == [frame.file_time_s for frame in played]
        skimmed = {number: one.to_ndarray() for number, one in film.pictures(wanted)}
    assert list(skimmed) == wanted
    assert all(np.array_equal(skimmed[n], played[n].picture.to_ndarray()) for n in wanted)


def test_a_file_that_is_cut_short_is_not_skimmed(tmp_path):
    path = write_video(tmp_path / "take.mp4", faststart=True)
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(Unskimmable), skim(path, None):
        pass
