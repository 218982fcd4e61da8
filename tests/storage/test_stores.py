import pytest

from episodes.formats import open_dataset
from episodes.formats.clips import write_clip
from episodes.formats.signals import read_signals
from inputs.locations import locate
from tests.formats.reading import numbers
from tests.formats.stores import write_buffer, write_rlds


@pytest.mark.parametrize("write", [write_rlds, write_buffer])
def test_rlds_and_zarr_are_read_and_played_from_a_bucket(tmp_path, bucket, write):
    write(local := tmp_path / "set", [0, 1])
    episode = open_dataset(locate(bucket.put(local, "set"))).episodes[1]
    assert numbers(episode) == [4, 5, 6, 7]
    assert len(read_signals(episode)["action"].values) == 4
    times = write_clip(episode, episode.cameras[0], tmp_path / "clip.mp4")
    assert times == pytest.approx([0, 0.1, 0.2, 0.3])
