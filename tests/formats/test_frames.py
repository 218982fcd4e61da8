import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from episodes.formats import Camera, Episode, Unreadable, open_dataset
from episodes.formats.clips import write_clip
from episodes.formats.frames import read_frames
from episodes.formats.sources import Video, Window
from episodes.writers import video as exported
from tests.footage import FPS, Take, number_of, scene, write_lerobot, write_video


def numbers(episode):
    return [number_of(frame.picture) for frame in read_frames(episode, episode.cameras[0])]


def clip_of(path, index=0):
    episode, destination = open_dataset(path).episodes[index], path.parent / "clips/out.mp4"
    return destination, write_clip(episode, episode.cameras[0], destination)


def pictures(path):
    with av.open(path) as container:
        return list(container.decode(video=0))


@pytest.fixture(scope="module")
def shared_video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("shared") / "all.mp4", scene(100))


@given(start=st.integers(0, 80), count=st.integers(1, 20), error_s=st.floats(-0.04, 0.04))
def test_any_window_yields_exactly_its_frames(shared_video, start, count, error_s):
    window = Window(start_s=start / FPS + error_s, end_s=(start + count) / FPS + error_s, fps=FPS)
    camera = Camera(name="camera", source=Video(path=shared_video.name, window=window))
    episode = Episode(root=shared_video.parent, name="cut", cameras=[camera])
    assert numbers(episode) == list(range(start, start + count))


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_pictures_in_parquet_are_frames(tmp_path, version):
    write_lerobot(tmp_path, [Take(20), Take(10)], version=version, images=True)
    assert numbers(open_dataset(tmp_path).episodes[1]) == list(range(20, 30))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "webm", "avi"])
def test_each_container_reads_whole_and_is_noticed_when_cut_short(tmp_path, suffix):
    path = write_video(tmp_path / f"a.{suffix}", scene(90), faststart=suffix == "mp4")
    episode = open_dataset(path).episodes[0]
    assert numbers(episode) == list(range(90))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(Unreadable, match="cut short") as raised:
        numbers(episode)
    assert 0 < raised.value.at_s < 9


def test_a_playlist_named_like_a_video_is_not_followed(tmp_path):
    write_video(tmp_path / "other.mp4")
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(Unreadable, match="not a video"):
        numbers(open_dataset(tmp_path / "a.mp4").episodes[0])


def test_a_clip_holds_exactly_the_episodes_frames(tmp_path):
    root = write_lerobot(tmp_path / "set", [Take(17), Take(14), Take(5)], version="v3.0")
    clip, times = clip_of(root, 1)
    assert [number_of(picture) for picture in pictures(clip)] == list(range(17, 31))
    assert times == pytest.approx(np.arange(14) / FPS)
    with av.open(clip) as container:
        assert container.duration / av.time_base == pytest.approx(1.4)


def test_a_clip_keeps_a_variable_rate(tmp_path):
    clip, times = clip_of(write_video(tmp_path / "a.mkv", scene(4), times=[2, 2.1, 2.75, 2.8]))
    assert times == pytest.approx([0, 0.1, 0.75, 0.8])
    assert [picture.time for picture in pictures(clip)] == pytest.approx(times)


def test_a_clip_is_playable_upright_and_without_the_sources_tags(tmp_path):
    frames = np.zeros((3, 33, 65, 3), np.uint8)
    frames[:, :, 40:] = 255
    tags = {"title": "secret", "handler_name": "secret"}
    clip, _ = clip_of(write_video(tmp_path / "a.mp4", frames, rotation=90, tags=tags))
    data, picture = clip.read_bytes(), pictures(clip)[0]
    assert b"secret" not in data
    assert b"avc1" in data
    assert data.index(b"moov") < data.index(b"mdat")
    assert (picture.width, picture.height, picture.rotation) == (34, 66, 0)
    assert picture.format.name == "yuv420p"
    assert picture.to_ndarray(format="gray")[:20].min() > 200


def test_a_damaged_video_gives_a_clip_of_what_decodes(tmp_path):
    path = write_video(tmp_path / "a.mp4", scene(90), faststart=True)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    clip, times = clip_of(path)
    assert 0 < len(times) == len(pictures(clip)) < 90


def test_nothing_to_play_leaves_no_clip(tmp_path):
    (tmp_path / "a.mp4").write_text("not a video")
    with pytest.raises(Unreadable):
        clip_of(tmp_path / "a.mp4")
    assert not (tmp_path / "clips").exists()


def test_the_same_frames_are_always_encoded_to_the_same_bytes(tmp_path):
    written = set()
    for attempt in range(8):
        folder = tmp_path / str(attempt)
        source = write_video(folder / "data" / "a.mp4", scene(10))
        (episode,) = open_dataset(source).episodes
        (camera,) = episode.cameras
        write_clip(episode, camera, clip := folder / "clip.mp4")
        # The second frame is no keyframe, so the frames are encoded and not copied.
        clock, export = exported.Clock.even(9, 10, delay=0), folder / "export.mp4"
        exported.write_video(episode, camera, 1, clock, export)
        written.add(tuple(path.read_bytes() for path in (source, clip, export)))
    assert len(written) == 1
