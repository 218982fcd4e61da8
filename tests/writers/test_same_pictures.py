"""What is written holds the source's pixel values, in files that LeRobot can join."""

import json
from fractions import Fraction

import av
import h5py
import numpy as np
import pytest

from episodes.formats import open_dataset
from episodes.formats.episode import Camera
from episodes.formats.frames import Frame, read_frames
from episodes.formats.sources import Nowhere
from episodes.writers import lerobot, video
from episodes.writers.clips import write_clips
from episodes.writers.pieces import Piece
from inputs.errors import BadInput
from tests.footage import CAMERA, FPS, Take, scene, write_lerobot, write_video

SIDE, LENGTH = 64, 7
FULL, BT709 = 2, 1
X265 = {"x265-params": "lossless=1:log-level=none", "g": "2"}
STREAMS = {
    "12-bit depth": ("libx265", "gray12le", X265),
    "lossless 10-bit colour": ("libx265", "yuv444p10le", X265),
    "lossless H.264": ("libx264", "yuv420p", {"qp": "0"}),
    "RGB": ("libx264rgb", "rgb24", {"qp": "0"}),
    "16-bit grey": ("ffv1", "gray16le", {}),
    "AV1": ("libsvtav1", "yuv420p", {"g": "4", "preset": "12"}),
    "10-bit AV1": ("libsvtav1", "yuv420p10le", {"g": "100", "preset": "12"}),
    "VP9": ("libvpx-vp9", "yuv420p", {"lossless": "1"}),
}
DEPTH = {
    "is_depth_map": True,
    "depth_unit": "mm",
    "video.depth_min": 1.0,
    "video.depth_max": 5.095,
    "video.shift": 0.0,
    "video.use_log": False,
}


def film(path, encoder, format, options, count=2 * LENGTH):
    """Noise that drifts, at full range, on the clock that LeRobot gives its own videos."""
    noise = np.random.default_rng(0).integers(0, 2**16, (SIDE, 2 * SIDE, 3), np.uint16)
    with av.open(path, "w") as file:
        stream = file.add_stream(encoder, FPS, options=dict(options))
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = SIDE, SIDE, format
        context.color_range = FULL
        if format.startswith("yuv"):
            context.colorspace = BT709
        for number in range(count):
            pixels = np.ascontiguousarray(noise[:, number : number + SIDE])
            picture = av.VideoFrame.from_ndarray(pixels, format="rgb48le").reformat(format=format)
            picture.pts, picture.time_base = number, Fraction(1, FPS)
            file.mux(stream.encode(picture))
        file.mux(stream.encode())


def dataset(root, *stream, info=None):
    write_lerobot(root, [Take(LENGTH), Take(LENGTH)], version="v3.0")
    film(next(root.rglob("*.mp4")), *stream)
    declared = json.loads((root / "meta/info.json").read_text())
    declared["features"][CAMERA] |= {"shape": [SIDE, SIDE, 1 if info else 3], "info": info or {}}
    (root / "meta/info.json").write_text(json.dumps(declared))
    return open_dataset(root).episodes


def pictures(episode):
    return [frame.picture for frame in read_frames(episode, episode.cameras[0])]


def samples(picture):
    """Every plane's values without its padding, and what they mean."""
    size = -(-picture.format.components[0].bits // 8)
    planes = [
        np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width * size].tobytes()
        for plane in picture.planes
    ]
    is_yuv = picture.format.name.startswith("yuv")
    return picture.format.name, picture.color_range, is_yuv and picture.colorspace, planes


@pytest.mark.parametrize("write", [lerobot.write_lerobot, write_clips])
@pytest.mark.parametrize("stream", STREAMS)
def test_every_pixel_keeps_its_value_wherever_the_cut_falls(stream, write, tmp_path):
    first, second = dataset(tmp_path / "in", *STREAMS[stream])
    write([Piece(first, span=(0.1, 0.6)), Piece(second)], tmp_path / "out")

    made = open_dataset(tmp_path / "out").episodes
    for episode, wanted in zip(made, [pictures(first)[1:6], pictures(second)], strict=True):
        assert list(map(samples, pictures(episode))) == list(map(samples, wanted))


def test_a_lossy_stream_that_is_cut_keeps_its_format_and_range(tmp_path):
    first, _ = dataset(tmp_path / "in", "libx264", "yuv422p", {})
    lerobot.write_lerobot([Piece(first, span=(0.1, 0.6))], tmp_path / "out")
    [made] = open_dataset(tmp_path / "out").episodes
    assert samples(pictures(made)[0])[:3] == samples(pictures(first)[1])[:3]


@pytest.mark.parametrize("shape", [(31, 33, 3), (32, 32, 4), (32, 32)])
def test_raw_pictures_become_clips_of_the_same_values(shape, tmp_path):
    raw = np.random.default_rng(1).integers(0, 256, (6, *shape), np.uint8)
    (tmp_path / "in").mkdir()
    with h5py.File(tmp_path / "in/episode_0.hdf5", "w") as file:
        file["observations/images/top"] = raw
        file["observations/qpos"] = file["action"] = np.zeros((6, 3))
    [episode] = open_dataset(tmp_path / "in").episodes
    write_clips([Piece(episode)], tmp_path / "out")

    [made] = open_dataset(tmp_path / "out").episodes
    format = pictures(episode)[0].format.name
    np.testing.assert_array_equal([one.to_ndarray(format=format) for one in pictures(made)], raw)


@pytest.mark.parametrize("span", [(0, 0.5), (0.3, 0.8)])
def test_a_cut_video_is_shown_the_same_way_up(span, tmp_path):
    [episode] = open_dataset(write_video(tmp_path / "in/a.mp4", scene(12), rotation=90)).episodes
    write_clips([Piece(episode, span=span)], tmp_path / "out")
    [made] = open_dataset(tmp_path / "out").episodes
    before, after = pictures(episode)[0], pictures(made)[0]
    assert (after.rotation, after.width) == (before.rotation, before.width)


@pytest.mark.parametrize(
    ("scale", "millimetres"),
    [
        ({}, lambda codes: 1000 + codes),
        ({"depth_unit": "m"}, lambda codes: 1 + codes / 1000),
        ({"video.use_log": True}, lambda codes: 1000 * 5.095 ** (codes / 4095)),
    ],
)
def test_the_statistics_of_depth_are_distances(scale, millimetres, tmp_path):
    first, _ = dataset(tmp_path / "in", *STREAMS["12-bit depth"], info=DEPTH | scale)
    lerobot.write_lerobot([Piece(first)], tmp_path / "out")

    stats = json.loads((tmp_path / "out/meta/stats.json").read_text())[CAMERA]
    distances = millimetres(np.array([one.to_ndarray() for one in pictures(first)], float))
    assert stats["mean"] == [[[pytest.approx(distances.mean(), rel=0.02)]]]


def test_depth_on_two_scales_does_not_go_into_one_dataset(tmp_path):
    near, far = (
        dataset(tmp_path / name, *STREAMS["12-bit depth"], info=DEPTH | {"video.depth_max": most})
        for name, most in (("near", 2.0), ("far", 9.0))
    )
    with pytest.raises(BadInput, match=f"differ in the feature {CAMERA}"):
        lerobot.write_lerobot([Piece(near[0]), Piece(far[0])], tmp_path / "out")


@pytest.mark.parametrize(
    "stream", [STREAMS["12-bit depth"], STREAMS["AV1"], ("libx264", "yuv420p", {"g": "2"})]
)
def test_videos_join_their_source_by_packet_copy_as_in_lerobots_merge(stream, tmp_path):
    first, second = dataset(tmp_path / "in", *stream)
    lerobot.write_lerobot([Piece(first, span=(0.1, 0.6)), Piece(second)], tmp_path / "out")
    [source], ours = (tmp_path / "in").rglob("*.mp4"), sorted((tmp_path / "out").rglob("*.mp4"))
    listed = tmp_path / "all.ffconcat"
    listed.write_text("".join(f"file '{path}'\n" for path in [source, *ours, source]))

    with av.open(str(listed), format="concat", options={"safe": "0"}) as joined:
        packets = [packet for packet in joined.demux() if packet.size]
        shown = sorted(packet.pts * packet.time_base * FPS for packet in packets)
        assert shown == list(range(5 * LENGTH + 5))
        assert min(np.diff([packet.dts for packet in packets])) > 0


@pytest.mark.parametrize("size", [(32, 32), (33, 31)])
@pytest.mark.parametrize(
    "format",
    [
        *("bgr24", "bgra", "gbrp", "gbrp12le", "rgb48be", "rgba64be"),
        *("gray", "gray10le", "gray16be", "ya8"),
        *(
            "nv12",
            "uyvy422",
            "yuyv422",
            "yuv420p",
            "yuvj420p",
            "yuvj422p",
            "yuva420p",
            "yuv422p12le",
        ),
    ],
)
def test_a_picture_of_any_format_and_size_is_encoded_exactly(format, size, tmp_path, monkeypatch):
    if format.endswith("422") and size[0] % 2:
        size = (34, 31)
    noise = np.random.default_rng(2).integers(0, 2**16, (size[1], size[0], 4), np.uint16)
    picture = av.VideoFrame.from_ndarray(noise, format="rgba64le").reformat(format=format)
    frames = (Frame(0, 0, picture, "rawvideo") for _ in range(2))
    monkeypatch.setattr(video, "read_frames", lambda *_: frames)
    camera = Camera(name="top", source=Nowhere(why=""))

    video.write_video(None, camera, 0, video.Clock.even(2, FPS, 0), path := tmp_path / "a.mp4")

    with av.open(path) as file:
        after = next(file.decode(video=0))
    if format.startswith("yuvj"):
        assert after.color_range == FULL
    else:
        after = after.reformat(format=format)
    assert samples(after)[3] == samples(picture)[3]
