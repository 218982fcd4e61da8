"""Which frames are shown, proved from the pixels."""

import av
import numpy as np
import pytest
from av.video.reformatter import VideoReformatter

from episodes.formats import open_dataset
from evaluators.evidence import stills
from evaluators.evidence.footage import NoFootage, Stretch
from tests.evidence.filming import WHOLE, camera, episode, footage, shown
from tests.evidence.reading import number_in, numbers_in
from tests.footage import png, scene, write_lerobot
from tests.formats.logs import recording
from tests.formats.reading import only_episode


def test_a_sheet_runs_evenly_from_the_first_frame_to_the_last(rig, tmp_path):
    sheet = footage(rig, tmp_path).sheet()
    assert sheet.times_s == pytest.approx(np.linspace(0, 2.9, 16), abs=0.005)
    expected = [round(time_s * 100) // 10 for time_s in sheet.times_s]
    assert numbers_in(sheet) == [first + n for n in expected for first in (0, 100)]


@pytest.mark.parametrize("duration_s", [None, 9.0])
def test_a_sheet_covers_the_video_whatever_the_log_lasts(rig, tmp_path, duration_s):
    sheet = footage(rig, tmp_path, duration_s).sheet("low")
    assert sheet.times_s == pytest.approx(np.linspace(0, 2.9, 16), abs=0.005)
    assert numbers_in(sheet)[-2:] == [29, 129]


def test_a_long_sheet_falls_on_whole_seconds(tmp_path):
    source = episode(tmp_path, camera(tmp_path, frames=scene(118), video={"fps": 2}), fps=2)
    sheet = footage(source, tmp_path, 59).sheet()
    assert sheet.times_s == pytest.approx(np.linspace(0, 58.5, 16), abs=0.51)
    assert numbers_in(sheet) == [2 * time_s for time_s in sheet.times_s]


def test_a_timeline_is_sharp_at_its_ends_its_events_and_where_asked(long, tmp_path):
    seen = footage(long, tmp_path, 30, events=[("grasp", 1.34), ("release", 20)])
    pictures = seen.timeline(Stretch(0, 5), "low", also_s=[2.5, 17])
    assert shown(pictures) == {0: [0], 1: [10], 1.34: [13], 2: [20], 2.5: [25], 3: [30], 4: [40]}
    assert [p.label for p in pictures if p.detail == "high"] == [
        "0.00 s, the first frame",
        "1.34 s, a grasp",
        "2.50 s",
        "4.00 s",
    ]


@pytest.mark.parametrize(
    ("mount", "robot", "said", "step"),
    [
        ("head", False, None, 5),
        ("head", True, None, 10),
        (None, False, None, 10),
        (None, False, True, 5),
        ("head", False, False, 10),
    ],
)
def test_egocentric_video_gets_two_pictures_a_second(tmp_path, mount, robot, said, step):
    source = episode(tmp_path, camera(tmp_path, mount=mount), robot=robot)
    seen = footage(source, tmp_path).as_egocentric(said)
    assert list(shown(seen.timeline(WHOLE)).values()) == [[n] for n in (*range(0, 30, step), 29)]
    assert ("egocentric" in seen.cameras()) == (step == 5)


def test_a_clip_has_four_pictures_a_second_and_never_none(rig, tmp_path):
    seen = footage(rig, tmp_path)
    clip = shown(seen.clip(Stretch(0.9, 2)))
    assert clip == {1: [10, 110], 1.25: [12, 112], 1.5: [15, 115], 1.75: [17, 117]}
    assert shown(seen.clip(Stretch(0.3, 0.4))) == {0.3: [3, 103]}


def test_moments_come_in_order_and_are_stamped_inside_the_episode(rig, tmp_path):
    seen = footage(rig, tmp_path)
    pictures = seen.moments([2.349, -4, 99], camera="wrist")
    assert list(shown(pictures).items()) == [(2.35, [123]), (0, [100]), (2.9, [129])]
    assert [list(map(number_in, views)) for views in seen.frames([0.7])] == [[7, 107]]
    with pytest.raises(NoFootage, match='no camera named "side"'):
        seen.moments([0], camera="side")
    with pytest.raises(ValueError, match="not a time"):
        seen.moments([float("nan")])


def test_a_variable_rate_shows_the_frame_on_screen_not_the_nearest(tmp_path):
    times = [0, 0.1, 0.15, 1.02, 1.9, 2.0, 2.1]
    source = episode(tmp_path, camera(tmp_path, frames=scene(7), video={"times": times}))
    pictures = footage(source, tmp_path, 2.2).moments([1, 1.02, 1.89, 0.14])
    assert shown(pictures) == {1: [2], 1.02: [3], 1.89: [3], 0.14: [1]}


@pytest.mark.parametrize("how", [{"version": "v3.0"}, {"version": "v3.0", "images": True}])
def test_an_episode_in_a_shared_file_shows_none_of_its_neighbours(tmp_path, how):
    source = open_dataset(write_lerobot(tmp_path / "data", 3, **how)).episodes[1]
    seen = footage(source, tmp_path)
    assert shown(seen.timeline(WHOLE)) == {0: [30], 1: [40], 2: [50], 2.9: [59]}
    assert shown(seen.moments([0.2, 1.4, 2.8, 3.5])) == {0.2: [32], 1.4: [44], 2.8: [58], 2.9: [59]}


def test_a_camera_is_absent_before_it_starts_and_after_it_ends(tmp_path):
    late = camera(tmp_path, "late", scene(30, first=100), video={"fps": 25}, start_s=0.5)
    seen = footage(episode(tmp_path, camera(tmp_path), late), tmp_path)
    pictures = seen.timeline(WHOLE)
    assert shown(pictures) == {
        0: [0, None],
        0.5: [5, 100],
        1: [10, 112],
        1.66: [16, 129],
        2: [20, None],
        2.9: [29, None],
    }
    assert pictures[3].label == "1.66 s, the last frame of view [2]"
    assert list(map(number_in, seen.frames([2])[0])) == [20, None]


def test_a_topic_that_drops_out_is_absent_until_it_resumes(tmp_path):
    with recording(tmp_path / "take.mcap") as log:
        for number in (*range(8), *range(22, 30)):
            picture = {"format": "png", "data": png(scene(1, first=number)[0])}
            log.send("/top", "sensor_msgs/CompressedImage", number / 10, picture)
    pictures = footage(only_episode(tmp_path), tmp_path).moments([0.75, 1, 2, 2.25])
    assert shown(pictures) == {0.75: [7], 1: [None], 2: [None], 2.25: [22]}


def test_a_frame_lost_to_damage_is_absent_and_the_rest_keep_their_times(tmp_path):
    source = episode(tmp_path, camera(tmp_path, frames=scene(40)))
    path = tmp_path / source.cameras[0].source.path
    with av.open(path) as video:
        packets = [packet for packet in video.demux() if packet.size]
        lost = [(p.pos, p.size) for p in packets if 1.2 <= float(p.pts * p.time_base) < 2.39]
    data = bytearray(path.read_bytes())
    for start, size in lost:
        data[start : start + size] = b"\xff" * size
    path.write_bytes(data)
    pictures = footage(source, tmp_path, 4).moments([0.5, 1.5, 2, 2.7, 3.9])
    assert shown(pictures) == {0.5: [5], 1.5: [None], 2: [None], 2.7: [27], 3.9: [39]}


def test_a_camera_that_has_gone_is_an_error_until_it_is_back(tmp_path):
    source = episode(tmp_path, camera(tmp_path))
    path = tmp_path / source.cameras[0].source.path
    away = path.rename(tmp_path / "away")
    with pytest.raises(NoFootage, match='"top" cannot be played') as error:
        footage(source, tmp_path).sheet()
    assert "secret" not in str(error.value)
    away.rename(path)
    assert numbers_in(footage(source, tmp_path).sheet())[-1] == 29


def test_an_episode_with_no_camera_has_no_footage(tmp_path):
    with pytest.raises(NoFootage):
        footage(episode(tmp_path), tmp_path).sheet()


def test_a_single_frame_fills_a_sheet(tmp_path):
    seen = footage(episode(tmp_path, camera(tmp_path, frames=scene(1)), fps=10), tmp_path, 0.1)
    assert numbers_in(seen.sheet()) == [0] * 16
    assert shown(seen.timeline(*seen.stretches())) == {0: [0]}


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_rotation_tag_is_obeyed(tmp_path, turns):
    frames = np.rot90(scene(3), -turns, axes=(1, 2))
    source = episode(tmp_path, camera(tmp_path, frames=frames, video={"rotation": 90 * turns}))
    assert shown(footage(source, tmp_path, 0.3).moments([0.1])) == {0.1: [1]}


def test_views_of_different_sizes_are_tiled_and_low_detail_is_much_smaller(tmp_path):
    large = camera(tmp_path, "large", scene(3, first=100).repeat(8, 1).repeat(8, 2))
    seen = footage(episode(tmp_path, camera(tmp_path, frames=scene(3)), large), tmp_path, 0.3)
    [high], [low] = seen.moments([0.25]), seen.clip(Stretch(0.25, 0.3))
    sizes = [(96, 64), (768, 512)]
    assert numbers_in(high, sizes) == numbers_in(low, sizes) == [2, 102]
    assert low.width * low.height < high.width * high.height / 4


def test_depth_in_millimetres_is_shaded_from_near_to_far():
    depths = np.repeat(np.array([[0, 400, 700, 1000]], np.uint16), 16, axis=1).repeat(16, axis=0)
    picture = av.VideoFrame.from_ndarray(depths, format="gray16le")
    image = stills.decode(stills.encode(picture, VideoReformatter(), is_depth=True), (64, 16))
    assert np.asarray(image)[8, 8::16, 0] == pytest.approx([0, 255, 147, 40], abs=3)
