import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from checks.measure import measure
from episodes.formats import Episode, open_dataset, parquet
from episodes.formats.clips import write_clip
from episodes.formats.manifest import nested
from episodes.formats.topics import series
from episodes.writers.clips import write_clips
from episodes.writers.lerobot import write_lerobot as export_lerobot
from episodes.writers.pieces import Piece
from inputs.buckets import Unavailable, ranges
from inputs.errors import BadInput
from inputs.locations import locate
from keepset.cli import main
from tests import needs
from tests.buckets import repeat
from tests.footage import CAMERA, Take, joints, scene, write_lerobot, write_video
from tests.formats.reading import numbers
from tests.formats.test_bags import write_bag, write_split
from tests.formats.test_hdf5 import write_aloha

MANIFEST = """
episodes:
  - name: one
    fps: 10
    cameras: [{name: top, file: top.mp4}]
    signals: [{name: state, file: state.npy}, {name: action, file: log.json, key: action}]
"""


def videos(folder):
    for name in ("a b+c%20é.mp4", "deep/er/b.mkv", "c.avi", "d.mp4"):
        write_video(folder / name, scene(8))
    (folder / "empty.mp4").touch()
    (folder / "cut.mp4").write_bytes((folder / "d.mp4").read_bytes()[:1500])
    (folder / "metadata.csv").write_text("file_name,task\nd.mp4,stack\nabsent.mp4,pour\n")


def manifest(folder):
    write_video(folder / "top.mp4", scene(8))
    np.save(folder / "state.npy", joints(8))
    (folder / "log.json").write_text(json.dumps({"action": joints(8).tolist()}))
    (folder / "keepset.yaml").write_text(MANIFEST)


def bags(folder):
    write_bag(folder / "old", "bag")
    write_bag(folder / "packed", "db3", compression="FILE")
    write_split(folder / "split", "db3")[1].unlink()


MAKERS = {
    "videos": videos,
    "manifest": manifest,
    "v2.1": lambda folder: write_lerobot(folder / "nested", [Take(8)]),
    "v3.0": lambda folder: write_lerobot(folder, [Take(8), Take(8)], version="v3.0"),
    "images": lambda folder: write_lerobot(folder, [Take(8)], version="v3.0", images=True),
    "hdf5": lambda folder: write_aloha(folder / "one.hdf5"),
    "mcap": lambda folder: shutil.copy(needs.data("mcap/ros2-openarm/0001/0001_0.mcap"), folder),
    "bags": bags,
}


def seen(where):
    dataset = open_dataset(locate(where))
    described = [episode.model_dump(exclude={"root"}) for episode in dataset.episodes]
    return described, dataset.defects, [measure(one).model_dump_json() for one in dataset.episodes]


@pytest.mark.parametrize("kind", MAKERS)
def test_a_bucket_gives_the_same_episodes_and_measurements_as_a_folder(kind, bucket, tmp_path):
    MAKERS[kind](tmp_path)
    address = bucket.put(tmp_path, "lab/set")
    bucket.server.objects |= {"lab/set/": b"", "lab/set-2/stranger.mp4": b"x"}
    bucket.server.requests.clear()
    assert seen(address) == seen(tmp_path)
    assert {method for method, _ in bucket.server.requests} == {"GET", "HEAD"}
    episode = open_dataset(locate(address)).episodes[0]
    assert Episode.model_validate_json(episode.model_dump_json()) == episode


@pytest.mark.parametrize("kind", ["manifest", "v3.0", "hdf5", "mcap"])
def test_one_failed_request_anywhere_is_never_taken_for_damage(kind, bucket, tmp_path, monkeypatch):
    MAKERS[kind](tmp_path)
    monkeypatch.setattr(ranges, "SMALLEST", 64 << 10 if kind == "mcap" else 4096)
    address, server = locate(bucket.put(tmp_path, "set")), bucket.server

    def read():
        parquet._parked.clear()
        series._read_all.cache_clear()
        nested._document.cache_clear()
        server.requests.clear()
        measure(open_dataset(address).episodes[-1])

    read()
    gets = [n for n, (method, key) in enumerate(server.requests, 1) if method == "GET" and key]
    assert len(gets) > 5
    for failing in gets[:: len(gets) // 10 + 1]:
        how = (503, "cut")[failing % 2]
        server.fault = lambda *_, at=failing, how=how: how if len(server.requests) == at else None
        with pytest.raises(Unavailable):
            read()


def test_one_episode_of_a_shared_video_fetches_only_its_part(bucket, tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (40, 48, 96, 3), np.uint8)
    frames = scene(40)
    frames[:, 16:] = noise
    data = write_lerobot(tmp_path / "set", [Take(40, frames=frames)] * 3, version="v3.0")
    video = data / f"videos/{CAMERA}/chunk-000/file-000.mp4"
    write_video(video, frames)
    repeat(video, video, 400)
    episode = open_dataset(locate(bucket.put(data, "set"))).episodes[2]

    bucket.server.sent = 0
    assert numbers(episode) == list(range(40))
    assert bucket.server.sent < video.stat().st_size / 20


def test_an_object_that_changes_under_a_reader_gives_no_mixed_bytes(bucket):
    path = locate("s3://robots/file")
    for change in (lambda: path.write_bytes(b"b" * 200_000), bucket.server.objects.clear):
        path.write_bytes(b"a" * 200_000)
        file = path.open("rb")
        assert file.read(3) == b"aaa"
        change()
        with pytest.raises(Unavailable):
            file.read()


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_what_is_written_from_a_bucket_has_its_frames(version, bucket, tmp_path):
    data = write_lerobot(tmp_path / "set", [Take(8), Take(8)], version=version)
    episode = open_dataset(locate(bucket.put(data, "set"))).episodes[1]
    for write in (export_lerobot, write_clips):
        write([Piece(episode)], out := tmp_path / write.__name__)
        assert numbers(open_dataset(out).episodes[0]) == list(range(8, 16))
    assert len(write_clip(episode, episode.cameras[0], tmp_path / "clip.mp4")) == 8


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_is_unpacked_from_a_bucket_into_a_bucket_once(kind, bucket, tmp_path):
    data = write_lerobot(tmp_path / "set", [Take(8)])
    archive = tmp_path / shutil.make_archive(tmp_path / "set", kind, tmp_path, "set")
    address, into = locate(bucket.put(archive, archive.name)), locate("s3://robots/own")
    bucket.server.fault = lambda method, key: 503 if key.endswith(".mp4") else None
    with pytest.raises(Unavailable):
        open_dataset(address, into)
    bucket.server.fault = lambda method, key: None
    root = open_dataset(address, into).root
    assert str(root).startswith("s3://robots/own/")
    assert seen(root) == seen(data)
    bucket.server.requests.clear()
    open_dataset(address, into)
    assert "PUT" not in dict(bucket.server.requests)
    with pytest.raises(BadInput, match="Keepset's own files"):
        open_dataset(address.parent, into)


@pytest.mark.parametrize(
    ("address", "fault", "cause"),
    [
        ("s3://robots/nothing", None, "s3://robots/nothing does not exist"),
        ("s3://robots", None, "holds no episodes"),
        ("s3://other/set", None, "NoSuchBucket"),
        ("s3://robots/set", 403, "The bucket answers"),
        ("s3://robots/set", 503, "The bucket answers"),
        ("s3://robots/a/../b", None, "not an address"),
        ("s3://", None, "not an address"),
        ("s3://key:secret@robots/set", None, "not an address"),
    ],
)
def test_an_address_that_cannot_be_used_is_refused_with_its_cause(address, fault, cause, bucket):
    with bucket.down(fault):
        result = CliRunner().invoke(main, ["check", address])
    assert (result.exit_code, cause in result.output) == (2, True), result.output


def test_local_data_imports_no_s3_library(tmp_path):
    write_video(tmp_path / "a.mp4", scene(3))
    code = """
import sys
from keepset.cli.check import open_dataset, locate
open_dataset(locate(sys.argv[1]))
assert not {"boto3", "botocore"} & set(sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code, tmp_path], check=False).returncode == 0
