"""A recording that may be sound is not read, and a damaged one is flagged: never the reverse."""

import errno
import json
import os
import random
import resource
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path

import av
import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from checks.batch import examine
from episodes.formats import open_dataset
from inputs.errors import BadInput
from tests.checks.test_command import check
from tests.footage import CAMERA, scene, write_lerobot, write_video
from tests.formats.logs import recording
from tests.formats.reading import numbers, only_episode
from tests.needs import ROOT

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"
WITH_LITTLE_MEMORY = """
import json, resource, sys
from pathlib import Path
import psutil
from checks.measure import measure
from episodes.formats import open_dataset

[episode] = open_dataset(Path(sys.argv[1])).episodes
_, most = resource.getrlimit(resource.RLIMIT_AS)
for spare_mb in (4, 10, 16, 24, 1000):
    used = psutil.Process().memory_info().vms
    resource.setrlimit(resource.RLIMIT_AS, (used + (spare_mb << 20), most))
    [camera] = measure(episode).cameras
    print(json.dumps(camera.failure.why if camera.failure else camera.count))
"""


def losses(examined):
    flags = (finding for finding in examined.assessment.findings if finding.level == "flag")
    return [flag.message for flag in flags if flag.check in ("missing_stream", "unreadable")]


def why_not_read(path):
    examined = examine(open_dataset(path).episodes[-1])
    assert losses(examined) == []
    return examined.not_read


def without_decoder(path):
    """A sound video under the code of a codec that FFmpeg does not know."""
    head, _, tail = write_video(path, scene(10)).read_bytes().rpartition(b"avc1")
    path.write_bytes(head + b"zzzz" + tail)
    return path


def write_in(path, container, codec, frames):
    with av.open(path, "w", format=container) as file:
        stream = file.add_stream(codec, 25, {"preset": "ultrafast"} if codec == "libx264" else {})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        for pixels in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="gray")))
        file.mux(stream.encode())
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
def test_a_decoder_that_lacks_memory_is_never_taken_for_damage(tmp_path):
    video = write_in(tmp_path / "a.mp4", "mp4", "libx264", np.zeros((3, 2160, 3840), np.uint8))
    command = [sys.executable, "-c", WITH_LITTLE_MEMORY, video]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert set(map(json.loads, said.splitlines())) == {"There is not enough memory to read it.", 3}


def test_too_many_open_files(tmp_path):
    [episode] = open_dataset(write_lerobot(tmp_path, 1)).episodes
    examine(episode)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
    try:
        examined = examine(episode)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert (losses(examined), "Too many open files" in examined.not_read) == ([], True)


@pytest.mark.parametrize("number", [errno.EACCES, errno.EIO, errno.ENOSPC, errno.ESTALE])
def test_a_file_that_the_system_refuses(tmp_path, monkeypatch, number):
    """The tests may run as root, to whom no permission is denied."""
    [episode] = open_dataset(write_lerobot(tmp_path, 1)).episodes

    def refuse(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(Path, "open", refuse)
    examined = examine(episode)
    assert (losses(examined), os.strerror(number) in examined.not_read) == ([], True)


def test_a_codec_with_no_decoder(tmp_path):
    assert "no decoder" in why_not_read(without_decoder(tmp_path / "a.mp4"))


@pytest.mark.parametrize(
    ("container", "codec", "name"),
    [
        ("mpegts", "libx264", "transport stream"),
        ("h264", "libx264", "bare H.264"),
        ("flv", "libx264", "FLV"),
        ("mpeg", "mpeg2video", "program stream"),
    ],
)
def test_another_kind_of_video_named_mp4(tmp_path, container, codec, name):
    write_in(tmp_path / "a.mp4", container, codec, np.zeros((10, 64, 64), np.uint8))
    assert name in why_not_read(tmp_path)


@pytest.mark.parametrize(
    ("kind", "fields", "cause"),
    [
        ("Image", {"width": 2, "height": 2, "encoding": "nv21", "data": b"123456"}, "'nv21'"),
        ("CompressedImage", {"format": "jxl", "data": b"\xff\x0a123"}, "not supported"),
        ("CompressedVideo", {"format": "vvc", "data": b"\0\0\0\1\0y"}, "not supported"),
    ],
)
def test_mcap_pictures_in_another_encoding(tmp_path, kind, fields, cause):
    with recording(tmp_path / "a.mcap") as log:
        for step in range(5):
            log.send("/camera", f"sensor_msgs/{kind}", step / 10, fields)
    assert cause in why_not_read(tmp_path)


def test_mcap_chunks_in_another_compression(tmp_path):
    with recording(path := tmp_path / "a.mcap") as log:
        log.send("/joints", "sensor_msgs/JointState", 0, {"name": ["hip"], "position": [0.5]})
    path.write_bytes(path.read_bytes().replace(b"zstd", b"lzma"))
    assert "compressed by lzma" in why_not_read(tmp_path)


@pytest.mark.parametrize("key", ["action", "observations/images/top"])
def test_hdf5_arrays_under_a_filter_that_is_not_installed(tmp_path, key):
    shape = (5, 14) if key == "action" else (5, 16, 16, 3)
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        array = file.create_dataset(
            key, shape, "u1", chunks=shape, compression=32001, allow_unknown_filter=True
        )
        array.id.write_direct_chunk((0,) * len(shape), b"packed by Blosc")
    assert "filter 32001" in why_not_read(tmp_path)


def test_pictures_that_a_parquet_file_only_names(tmp_path):
    data = next(write_lerobot(tmp_path, 1, images=True).glob("data/*/*.parquet"))
    named = pa.array([{"bytes": None, "path": f"{number}.png"} for number in range(30)])
    pq.write_table(pq.read_table(data).drop_columns(CAMERA).append_column(CAMERA, named), data)
    assert "files of their own" in why_not_read(tmp_path)


def test_a_video_that_lies_in_another_folder_than_its_template_says(tmp_path):
    video = next(write_lerobot(tmp_path).rglob("episode_000001.mp4"))
    video.rename(tmp_path / "videos" / video.name)
    assert "but videos/episode_000001.mp4 is there" in why_not_read(tmp_path)


def test_a_video_that_is_a_link_out_of_its_dataset(tmp_path):
    video = next(write_lerobot(tmp_path / "set").rglob("episode_000001.mp4"))
    video.symlink_to(video.rename(tmp_path / "elsewhere.mp4"))
    assert "leads outside" in why_not_read(tmp_path / "set")


@pytest.mark.parametrize("name", ["a.mp4", "a.mcap", "a.hdf5"])
def test_a_file_that_was_never_downloaded_is_both_flagged_and_not_read(tmp_path, name):
    (tmp_path / name).write_text(POINTER)
    examined = examine(only_episode(tmp_path))
    assert "Git LFS pointer" in examined.not_read
    assert "Git LFS pointer" in losses(examined)[0]


def test_lerobot_in_lance_is_named_as_not_supported(tmp_path):
    write_lerobot(tmp_path, version="v3.0", info={"storage_format": "lance"})
    with pytest.raises(BadInput, match="'lance', which is not supported"):
        open_dataset(tmp_path)


def test_a_depth_map_is_known_by_its_flag_alone(tmp_path):
    path = write_lerobot(tmp_path, 1) / "meta/info.json"
    info = json.loads(path.read_text())
    info["features"][CAMERA]["info"] = {"is_depth_map": True}
    path.write_text(json.dumps(info))
    assert only_episode(tmp_path).cameras[0].is_depth


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_a_video_cut_anywhere_is_a_fault_of_the_recording(tmp_path, suffix):
    video = write_video(tmp_path / f"a{suffix}", scene(20), faststart=suffix == ".mp4")
    whole = video.read_bytes()
    for size in random.Random(0).sample(range(len(whole) // 2), 12):
        video.write_bytes(whole[:size])
        examined = examine(only_episode(video))
        assert (examined.not_read, bool(losses(examined))) == ("", True), size


@pytest.mark.parametrize(("on_disk", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
@pytest.mark.parametrize(
    ("table", "text"),
    [
        ("metadata.csv", "file_name,task\né/café.mp4,Pour\n"),
        ("manifest.csv", "episode,file,task\none,é/café.mp4,Pour\n"),
    ],
)
def test_a_listed_file_is_found_in_either_unicode_form(tmp_path, on_disk, typed, table, text):
    write_video(tmp_path / unicodedata.normalize(on_disk, "é/café.mp4"), scene(3))
    (tmp_path / table).write_text(unicodedata.normalize(typed, text))
    episode = only_episode(tmp_path)
    assert (episode.instruction, numbers(episode)) == ("Pour", [0, 1, 2])


def test_a_listed_file_that_lies_in_a_subfolder_is_a_wrong_path(tmp_path):
    write_video(tmp_path / "videos/a.mp4", scene(3))
    (tmp_path / "metadata.csv").write_text("file_name\na.mp4\n")
    with pytest.raises(BadInput, match=r"line 2: a.mp4 is absent, but videos/a.mp4 is there"):
        open_dataset(tmp_path)


def test_whatever_may_hold_episodes_and_is_not_opened_is_named(tmp_path):
    root = write_video(tmp_path / "set/a.mp4", scene(3)).parent
    for name in (
        "b.rrd",
        "c.vrs",
        "d.mcap.gz",
        "e.tfrecord-00000-of-00001",
        "f.zip",
        "notes.txt",
    ):
        (root / name).write_text("content")
    (root / "g.zarr").mkdir()
    (root / "h").symlink_to(write_video(tmp_path / "other/h.mp4", scene(3)).parent)
    dataset = open_dataset(root)
    assert sorted(defect.file[0] for defect in dataset.left_out) == list("bcdeg")
    assert sorted(one.file[0] for one in dataset.defects if one.level == "note") == list("fh")


def test_check_tells_what_it_did_not_read_from_what_is_damaged(tmp_path):
    write_video(tmp_path / "set/sound.mp4")
    (tmp_path / "set/torn.mp4").write_bytes((tmp_path / "set/sound.mp4").read_bytes()[:900])
    assert check(tmp_path / "set").exit_code == 1

    without_decoder(tmp_path / "set/unknown.mp4")
    result = check(tmp_path / "set", "--json", "--html", tmp_path / "page.html")
    sound, torn, unknown = json.loads(result.stdout)["episodes"]
    assert result.exit_code == 2
    assert (sound["not_read"], torn["not_read"]) == (None, None)
    assert [finding["check"] for finding in torn["findings"]] == ["unreadable"]
    assert (unknown["findings"], "no decoder" in unknown["not_read"]) == ([], True)
    assert "no decoder" in (tmp_path / "page.html").read_text()
    assert "1 not read." in " ".join(check(tmp_path / "set").stdout.split())


def test_check_names_a_fault_that_covers_the_dataset(tmp_path):
    shutil.rmtree(write_lerobot(tmp_path) / "videos")
    [finding] = json.loads(check(tmp_path, "--json").stdout)["findings"]
    assert f"{CAMERA} gives nothing in all 2 episodes" in finding["message"]


def test_a_video_whose_header_has_lost_its_tables_is_damaged(tmp_path):
    whole = write_video(video := tmp_path / "a.mp4", scene(10)).read_bytes()
    video.write_bytes(whole[: whole.rindex(b"stbl") - 4].ljust(len(whole), b"\0"))
    examined = examine(only_episode(video))
    assert (examined.not_read, bool(losses(examined))) == ("", True)
