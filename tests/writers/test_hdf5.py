"""Kept demos in their source's own layout."""

import resource

import h5py
import numpy as np
import pytest

from episodes.formats import open_dataset
from episodes.writers.hdf5 import write_hdf5
from episodes.writers.pieces import Piece
from inputs.errors import BadInput
from tests.egocentric import take, write_egodex
from tests.footage import scene, write_video
from tests.formats.test_hdf5 import PICTURES, numbers, write_aloha

ENV = '{"env_name": "Lift", "type": 1, "env_kwargs": {"control_freq": 10}}'


def write_demos(path, count=12):
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        data = file.create_group("data")
        data.attrs.update(env_args=ENV, total=0, num_demos=count, tag=np.bytes_("v1"))
        for n in range(count):
            demo, steps = data.create_group(f"demo_{n}"), 10 + n
            demo.attrs.update(num_samples=steps, model_file=f"<scene-{n}/>")
            demo["actions"] = np.random.default_rng(n).random((steps, 7))
            demo["states"], demo["rewards"] = np.full((steps, 3), n), np.arange(steps)
            pictures = scene(steps, seed=n)
            demo.create_dataset("obs/front_image", data=pictures, compression="lzf", chunks=True)
            demo.create_dataset("next_obs/front_image", data=pictures, compression=9)
        file["mask/train"] = np.array([f"demo_{n}" for n in range(1, count)], "S")
        file["mask/valid"] = ["demo_0"]
    return path


def export(source, *names):
    episodes = {one.name: one for one in open_dataset(source).episodes}
    pieces = [Piece(episodes[name], metadata={"keepset_verdict": "keep"}) for name in names]
    return write_hdf5(pieces, source.parent / "out")


def test_kept_demos_are_renumbered_and_copied_as_stored(tmp_path):
    source = write_demos(tmp_path / "in/lift.hdf5")
    written = export(source.parent, "lift/demo_10", "lift/demo_2")
    assert [(one.name, one.frames) for one in written] == [("lift/demo_1", 20), ("lift/demo_0", 12)]
    with h5py.File(source) as old, h5py.File(tmp_path / "out/lift.hdf5") as new:
        assert list(new["data"]) == ["demo_0", "demo_1"]
        assert dict(new["data"].attrs) == dict(old["data"].attrs) | {"total": 32, "num_demos": 2}
        assert {key: list(names) for key, names in new["mask"].items()} == {
            "train": [b"demo_0", b"demo_1"],
            "valid": [],
        }
        was, now = old["data/demo_10"], new["data/demo_1"]
        assert dict(now.attrs) == dict(was.attrs) | {"keepset_verdict": "keep"}
        for key in ("actions", "states", "rewards", "obs/front_image", "next_obs/front_image"):
            assert np.array_equal(was[key], now[key])
            for stored in ("dtype", "chunks", "compression", "compression_opts"):
                assert getattr(was[key], stored) == getattr(now[key], stored)
    assert b"<scene-3/>" not in (tmp_path / "out/lift.hdf5").read_bytes()


def test_no_link_brings_in_a_dropped_demo_or_another_file(tmp_path):
    source, secret = write_demos(tmp_path / "in/lift.hdf5", 2), b"not-for-the-buyer"
    with h5py.File(tmp_path / "other.h5", "w") as other:
        other["x"] = np.frombuffer(secret, "u1")
    (tmp_path / "raw").write_bytes(secret)
    with h5py.File(source, "a") as file:
        kept, dropped = file["data/demo_1"], file["data/demo_0"]
        dropped["x"] = file["videos/demo_0"] = np.frombuffer(secret, "u1")
        kept["a"] = h5py.ExternalLink(str(tmp_path / "other.h5"), "x")
        kept.create_dataset("b", (17,), "u1", external=str(tmp_path / "raw"))
        kept["c"], kept["d"], kept["e"] = h5py.SoftLink("/data/demo_0/x"), dropped, file["/"]
        kept["own"], kept["loop"] = h5py.SoftLink("/data/demo_1/states"), kept["obs"]
        kept["obs/loop"] = kept["obs"]
        file["data/best"] = dropped
    [episode] = (one for one in open_dataset(source).episodes if one.name == "lift/demo_1")
    [written] = write_hdf5([Piece(episode)], tmp_path.with_name(f"{tmp_path.name}-out"))
    out = tmp_path.with_name(f"{tmp_path.name}-out") / "lift.hdf5"
    assert written.left_out == (*"abcde", "/data/best", "/videos")
    assert secret not in out.read_bytes()
    with h5py.File(out) as new:
        assert new["data/demo_0/own"][0, 0] == 1


def test_aloha_files_are_numbered_without_gaps_in_each_folder(tmp_path):
    names = ["cups/episode_10", "cups/episode_2", "lids/episode_7", "lids/first"]
    for n, name in enumerate([*names, "cups/episode_0"]):
        (path := tmp_path / f"in/{name}.hdf5").parent.mkdir(parents=True, exist_ok=True)
        with h5py.File(path, "w") as file:
            file.attrs.update(sim=False, compress=True)
            file["action"] = file["observations/qpos"] = np.full((5, 14), n)
            file["compress_len"] = np.full((1, 5), n)
    written = [one.name for one in export(tmp_path / "in", *names)]
    assert written == ["cups/episode_1", "cups/episode_0", "lids/episode_0", "lids/first"]
    assert len(list((tmp_path / "out").rglob("*.hdf5"))) == 4
    for n, name in enumerate(written):
        with h5py.File(tmp_path / f"out/{name}.hdf5") as file:
            assert (file["compress_len"][0, 0], file["action"][0, 0]) == (n, n)
            assert file.attrs["compress"] is np.True_


def test_an_egodex_pair_stays_a_pair(tmp_path):
    log = write_egodex(tmp_path / "in/open/4", take(seconds=1))
    export(tmp_path / "in", "open/4")
    [old], [new] = (open_dataset(tmp_path / side).episodes for side in ("in", "out"))
    assert (new.instruction, new.cameras, new.logs) == (old.instruction, old.cameras, old.logs)
    assert (tmp_path / "out/open/4.mp4").read_bytes() == log.with_suffix(".mp4").read_bytes()


def test_what_cannot_be_copied_is_refused_by_name(tmp_path):
    source = write_demos(tmp_path / "in/lift.hdf5", 1)
    write_video(tmp_path / "in/clip.mp4")
    clip, demo = sorted(open_dataset(source.parent).episodes, key=lambda one: one.name)
    source.write_bytes(source.read_bytes()[:2000])
    for piece, said in (
        (Piece(clip), "clip is not in an HDF5 layout"),
        (Piece(demo, speed=2), "demo_0 cannot be changed"),
        (Piece(demo), "demo_0 cannot be written"),
    ):
        with pytest.raises(BadInput, match=said):
            write_hdf5([piece], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_split_cuts_every_array_and_keeps_the_masks(tmp_path):
    source = write_demos(tmp_path / "in/lift.hdf5", 2)
    with h5py.File(source, "a") as file:
        demo = file["data/demo_1"]
        demo["states"][:], demo["dones"] = np.arange(11)[:, None], np.arange(11) == 10
        demo["obs/lens"], demo["note"], demo.attrs["init_state"] = np.eye(3), "text", np.zeros(3)
        file["data/demo_0/force"] = np.zeros(100)
    uneven, demo = open_dataset(source.parent).episodes
    write_hdf5([Piece(demo, span=(0.6, 1.1)), Piece(demo, span=(0, 0.3))], tmp_path / "out")
    with h5py.File(source) as old, h5py.File(tmp_path / "out/lift.hdf5") as new:
        was, now = old["data/demo_1"], new["data/demo_1"]
        for key in ("actions", "states", "rewards", "obs/front_image", "next_obs/front_image"):
            assert np.array_equal(was[key][6:], now[key])
            assert was[key].compression_opts == now[key].compression_opts
        assert (now.attrs["num_samples"], new["data"].attrs["total"]) == (5, 8)
        assert list(now.attrs["init_state"]) == [6, 6, 6]
        assert list(new["data/demo_0/dones"]) == [False, False, True]
        assert np.array_equal(now["obs/lens"], np.eye(3))
        assert list(new["mask/train"]) == [b"demo_0", b"demo_1"]
    with pytest.raises(BadInput, match="force has 100 rows for 10 steps"):
        write_hdf5([Piece(uneven, span=(0, 0.5))], tmp_path / "other")


@pytest.mark.parametrize("pictures", PICTURES)
def test_the_parts_of_an_aloha_file_are_files_with_their_own_lengths(tmp_path, pictures):
    (tmp_path / "in").mkdir()
    with h5py.File(write_aloha(tmp_path / "in/episode_3.hdf5", pictures), "a") as file:
        file["compress_len"][0] = range(5)
    [episode] = open_dataset(tmp_path / "in").episodes
    write_hdf5([Piece(episode, span=at) for at in ((0, 0.02), (0.04, 0.1))], tmp_path / "out")
    assert list(map(numbers, open_dataset(tmp_path / "out").episodes)) == [[0], [2, 3, 4]]
    with h5py.File(tmp_path / "out/episode_1.hdf5") as file:
        assert file["compress_len"][()].tolist() == [[2, 3, 4]]


@pytest.mark.parametrize("span", [None, (0, 0.5)])
def test_a_disk_that_fills_is_not_blamed_on_the_source(tmp_path, span):
    episodes = open_dataset(write_demos(tmp_path / "in/lift.hdf5", 4)).episodes
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(BadInput, match=r"Cannot write .*out: File too large"):
            write_hdf5([Piece(episode, span=span) for episode in episodes], tmp_path / "out")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not (tmp_path / "out").exists()
