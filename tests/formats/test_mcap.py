import subprocess
import sys

import av
import numpy as np
import pytest
from mcap.writer import CompressionType, IndexType

from episodes.formats import Episode, Unreadable, open_dataset, roles
from episodes.formats.clips import write_clip
from episodes.formats.duration import declared_duration_s
from episodes.formats.frames import read_frames
from episodes.formats.signals import read_log, read_signals
from inputs.errors import BadInput
from tests import needs
from tests.footage import HEIGHT, WIDTH, png, scene
from tests.formats.logs import recording
from tests.formats.reading import jpeg, numbers, only_episode

ENCODINGS = ["cdr", "ros1", "protobuf", "json"]
JOINTS, COMPRESSED = "sensor_msgs/JointState", "sensor_msgs/CompressedImage"
POSE = {"position": dict.fromkeys("xyz", 1.0), "orientation": dict.fromkeys("xyzw", 0.5)}
NO_SUMMARY = {
    "index_types": IndexType.NONE,
    "repeat_channels": False,
    "repeat_schemas": False,
    "use_statistics": False,
    "use_summary_offsets": False,
}


def raw(encoding, rows):
    data = np.ascontiguousarray(rows).tobytes()
    step = len(data) // HEIGHT
    return {"width": WIDTH, "height": HEIGHT, "encoding": encoding, "step": step, "data": data}


def write_take(path, count=12, **options):
    with recording(path, **options) as log:
        for step, pixels in enumerate(scene(count)):
            log.send("/top", COMPRESSED, step / 10, {"format": "jpeg", "data": jpeg(pixels)})
            log.send("/joint_states", JOINTS, step / 10, {"name": ["a"], "position": [step / 2]})
    return path


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_each_encoding_gives_every_stream_on_its_own_clock(tmp_path, encoding):
    with recording(tmp_path / "take.mcap", encoding) as log:
        log.send("/task", "std_msgs/String", 0, {"data": "Pour"})
        for step, pixels in enumerate(scene(4)):
            picture = {"format": "png", "data": png(pixels)}
            log.send("/head", COMPRESSED, 1 + step / 10, picture, late_s=0.3)
            log.send("/wrist_left", "sensor_msgs/Image", 1.5 + step / 5, raw("rgb8", pixels))
            joints = {"name": ["elbow", "gripper"], "position": [step / 2, 1.0]}
            log.send("/joint_states", JOINTS, 0.9 + step / 50, joints)
            log.send("/tool_pose", "geometry_msgs/PoseStamped", 1 + step, {"pose": POSE})
            log.send("/commands", "std_msgs/Float64MultiArray", 1 + step, {"data": [1.0, 2.0]})
            log.send("/success", "std_msgs/Float64", 1 + step, {"data": 1.0})
    episode = only_episode(tmp_path)
    signals = read_signals(episode)
    assert (episode.name, episode.instruction, episode.defects) == ("take", "Pour", [])
    assert roles.describe(episode) == {
        "/head": "head camera",
        "/wrist_left": "left wrist camera",
        "/commands": "action",
        "/joint_states": "state (gripper: gripper)",
        "/tool_pose": "state",
    }
    assert numbers(episode, 0) == numbers(episode, 1) == [0, 1, 2, 3]
    times = write_clip(episode, episode.cameras[1], tmp_path / ".clip.mp4")
    assert times == pytest.approx([0.5, 0.7, 0.9, 1.1], abs=1e-4)
    assert signals["/joint_states"].times == pytest.approx(np.arange(4) / 50 - 0.1, abs=1e-5)
    assert signals["/joint_states"].values[:, 0].tolist() == [0, 0.5, 1, 1.5]
    assert signals["/tool_pose"].values[0].tolist() == [1, 1, 1, 0.5, 0.5, 0.5, 0.5]
    assert declared_duration_s(episode) == pytest.approx(3)
    assert Episode.model_validate_json(episode.model_dump_json()) == episode


@pytest.mark.parametrize(
    ("encoding", "convert"),
    [
        ("bgr8", lambda rgb: np.pad(rgb[..., ::-1], ((0, 0), (0, 5), (0, 0)))),
        ("rgba8", lambda rgb: np.pad(rgb, ((0, 0), (0, 0), (0, 1)))),
        ("mono8", lambda rgb: rgb[..., 0]),
        ("bayer_rggb8", lambda rgb: rgb[..., 0]),
        ("yuv422", lambda rgb: np.dstack([np.full_like(rgb[..., 0], 128), rgb[..., 0]])),
        ("16UC1", lambda rgb: rgb[..., 0].astype("<u2") * 257),
        ("32FC1", lambda rgb: rgb[..., 0].astype("<f4") / 4),
    ],
)
def test_raw_pictures_are_read_in_each_layout(tmp_path, encoding, convert):
    with recording(tmp_path / "a.mcap") as log:
        log.send("/top", "sensor_msgs/Image", 0, raw(encoding, convert(scene(1, first=5)[0])))
    episode = only_episode(tmp_path)
    assert (numbers(episode), episode.cameras[0].is_depth) == ([5], encoding[0].isdigit())


def test_a_video_stream_joined_between_key_frames_starts_at_the_next(tmp_path):
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt = WIDTH, HEIGHT, "yuv420p"
    encoder.options = {"g": "4", "bf": "0", "sc_threshold": "0"}
    pictures = [*map(av.VideoFrame.from_ndarray, scene(10)), None]
    packets = [bytes(packet) for picture in pictures for packet in encoder.encode(picture)]
    with recording(tmp_path / "a.mcap", "protobuf") as log:
        for step, data in enumerate(packets[2:]):
            log.send("/top", "x/CompressedVideo", step / 10, {"format": "h264", "data": data})
    episode = only_episode(tmp_path)
    assert numbers(episode) == [4, 5, 6, 7, 8, 9]
    assert next(read_frames(episode, episode.cameras[0])).time_s == pytest.approx(0.2, abs=1e-5)


def test_two_senders_on_one_topic_become_two_signals_without_holes(tmp_path):
    with recording(tmp_path / "a.mcap") as log:
        for step in range(6):
            names = ["finger"] if step % 3 == 0 else ["a", "b"][:: 1 if step % 2 else -1]
            positions = [float(ord(name[0])) for name in names]
            log.send("/joint_states", JOINTS, step / 10, {"name": names, "position": positions})
    signals = read_signals(only_episode(tmp_path))
    assert {name: signal.values.tolist() for name, signal in signals.items()} == {
        "/joint_states[finger]": [[102]] * 2,
        "/joint_states[a]": [[97, 98]] * 4,
    }


def test_stamps_from_another_clock_give_way_to_arrival_times(tmp_path):
    with recording(tmp_path / "a.mcap") as log:
        for step in range(3):
            joints = {"name": ["a"], "position": [1.0]}
            log.send("/joint_states", JOINTS, step, joints, late_s=500 + step)
    assert read_signals(only_episode(tmp_path))["/joint_states"].times.tolist() == [0, 2, 4]


@pytest.mark.parametrize("chunks", [True, False])
def test_a_log_without_a_summary_is_read_whole_and_noted(tmp_path, chunks):
    episode = only_episode(write_take(tmp_path / "a.mcap", use_chunking=chunks, **NO_SUMMARY))
    assert numbers(episode) == list(range(12))
    assert [(d.level, "no summary" in d.message) for d in episode.defects] == [("note", True)]


@pytest.mark.parametrize("compression", list(CompressionType))
def test_a_log_cut_short_gives_what_it_has_and_is_flagged(tmp_path, compression):
    path = write_take(tmp_path / "a.mcap", compression=compression)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    episode = only_episode(path)
    assert [(d.check, d.level) for d in episode.defects] == [("unreadable", "flag")]
    assert 2 < len(read_signals(episode)["/joint_states"].values) < 12
    with pytest.raises(Unreadable, match="cut short") as raised:
        numbers(episode)
    assert 0.2 < raised.value.at_s < 1


def test_a_damaged_chunk_is_never_passed_over_in_silence(tmp_path):
    data = bytearray((path := write_take(tmp_path / "a.mcap")).read_bytes())
    data[len(data) // 2] ^= 0xFF
    path.write_bytes(data)
    episode = only_episode(path)
    for read in (lambda: numbers(episode), lambda: read_log(episode, episode.logs[0])):
        with pytest.raises(Unreadable, match="damaged"):
            read()


def test_a_file_that_is_no_log_spares_the_others(tmp_path):
    write_take(tmp_path / "a.mcap", 2)
    (tmp_path / "b.mcap").write_text("not a log at all")
    (tmp_path / "metadata.csv").write_text("file_name,task\na.mcap,Pour\n")
    sound, broken = open_dataset(tmp_path).episodes
    assert (sound.instruction, numbers(sound)) == ("Pour", [0, 1])
    with pytest.raises(Unreadable, match="not an MCAP log"):
        read_log(broken, broken.logs[0])


def test_a_real_robots_logs_are_episodes_and_the_others_are_noted():
    dataset = open_dataset(needs.data("mcap"))
    episode = dataset.episodes[0]
    assert (len(dataset.episodes), {d.level for d in dataset.defects}) == (5, {"note"})
    assert [len(list(read_frames(episode, camera))) for camera in episode.cameras] == [120] * 3
    assert read_signals(episode)["/joint_states"].values.shape == (120, 8)


@pytest.mark.parametrize(
    ("path", "contents"),
    [
        ("rosbag2-no-episode", "7 sensor_msgs/msg/FluidPressure messages on /fluid_pressure"),
        ("protobuf-no-episode/test.mcap", "TimestampedBytes messages on 649 topics"),
        ("conformance/NoData.mcap", "no messages"),
        ("conformance/TenMessagesOneAttachment-pad.mcap", "10 Example messages"),
    ],
)
def test_a_log_without_an_episode_says_what_it_holds(path, contents):
    with pytest.raises(BadInput, match=contents):
        open_dataset(needs.data("mcap") / path)


def test_the_libraries_of_other_formats_load_only_when_needed():
    code = "import sys, episodes.formats.clips, episodes.formats.signals; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"mcap", "rosbags", "h5py", "google.protobuf"}.isdisjoint(loaded)
