"""A take as a dataset on disk: a LeRobot v2.1 copy, an EgoDex pair, or files and a manifest."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from planting.take import Damage, Reel, Take
from planting.video import count_frames, encode

Declaration = dict[str, Any]
"""A manifest's signal, with `of` (the take's signal) and `part` (a slice of its channels)."""

DATA = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
VIDEO = "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4"
SCALAR = {"dtype": "int64", "shape": [1], "names": None}

FINGER = ("Metacarpal", "Knuckle", "IntermediateBase", "IntermediateTip", "Tip")
EGODEX_JOINTS = (
    "Hand",
    *(f"Thumb{part}" for part in FINGER[1:]),
    *(f"{name}Finger{part}" for name in ("Index", "Middle", "Ring", "Little") for part in FINGER),
)


def write_lerobot(take: Take, folder: Path, *, like: Path) -> None:
    """`like` is any LeRobot v2 dataset. What it declares and the take lacks is left out."""
    info = json.loads((like / "meta/info.json").read_text())
    wrong, rows = take.misdeclared, _table(take)
    features = {name: info["features"].get(name, SCALAR) for name in rows.column_names}
    for name, reel in take.cameras.items():
        path = folder / VIDEO.format(episode_chunk=0, video_key=name, episode_index=0)
        features[name] = feature = info["features"][name]
        if _write_video(reel, path):
            for key in feature.keys() & {"info", "video_info"}:
                feature[key] = (feature[key] or {}) | {"video.codec": "h264"}
        _damage(path, take.damage.get(name))

    table = folder / DATA.format(episode_chunk=0, episode_index=0)
    table.parent.mkdir(parents=True)
    pq.write_table(rows, table)
    _damage(table, take.damage.get("log"))

    length = wrong.get("length", take.rows)
    info |= {
        "codebase_version": "v2.1",
        "features": features,
        "data_path": DATA,
        "video_path": VIDEO,
        "total_episodes": 1,
        "total_frames": wrong.get("total_frames", length),
        "total_tasks": 1,
        "total_videos": len(take.cameras),
        "splits": {"train": "0:1"},
    }
    (folder / "meta").mkdir()
    for file, content in {
        "info.json": info,
        "episodes.jsonl": {"episode_index": 0, "tasks": [take.task], "length": length},
        "tasks.jsonl": {"task_index": 0, "task": take.task},
    }.items():
        (folder / "meta" / file).write_text(json.dumps(content) + "\n")
    for rewrite in take.rewrites:
        rewrite(folder)


def write_manifest(take: Take, folder: Path, *, signals: Sequence[Declaration]) -> None:
    cameras = [{"name": name, "file": f"{name}.mp4"} for name in take.cameras]
    for name, reel in take.cameras.items():
        _write_video(reel, folder / f"{name}.mp4")
        _damage(folder / f"{name}.mp4", take.damage.get(name))
    declared = []
    for signal in map(dict, signals):
        values = take.signals[signal.pop("of", signal["name"])][:, signal.pop("part", slice(None))]
        if "track" in signal:
            values = values.reshape(take.rows, -1, signal["track"]["dimensions"])
        declared.append(signal | {"file": f"{signal['name']}.npy", "fps": take.rate})
        np.save(folder / declared[-1]["file"], values)
    _damage(folder / declared[0]["file"], take.damage.get("log"))
    episode = {"name": take.name, "cameras": cameras, "signals": declared}
    if take.task:
        episode["task"] = take.task
    (folder / "keepset.json").write_text(json.dumps({"episodes": [episode]}, indent=2))


def write_egodex(take: Take, folder: Path) -> None:
    """The intrinsics and attributes are those beside the take's video. No joint is turned."""
    [reel] = take.cameras.values()
    video = folder / take.name / "0.mp4"
    log = video.with_suffix(".hdf5")
    _write_video(reel, video)
    with h5py.File(reel.frames[0][0].with_suffix(".hdf5")) as like, h5py.File(log, "w") as file:
        file.attrs.update(like.attrs)
        like.copy("camera", file)
        file["transforms/camera"] = take.signals["camera_pose"].reshape(-1, 4, 4).astype("f4")
        for side in ("left", "right"):
            points = take.signals[f"{side}_hand"].reshape(take.rows, -1, 3)
            confidences = take.signals.get(f"{side}_hand_confidence")
            for place, joint in enumerate(EGODEX_JOINTS):
                poses = np.tile(np.eye(4, dtype="f4"), (take.rows, 1, 1))
                poses[:, :3, 3] = points[:, place]
                file[f"transforms/{side}{joint}"] = poses
                if confidences is not None:
                    file[f"confidences/{side}{joint}"] = confidences[:, place].astype("f4")
    _damage(video, take.damage.get("camera"))
    _damage(log, take.damage.get("log"))


def _table(take: Take) -> pa.Table:
    def vectors(name: str) -> pa.Array:
        values = take.signals[name].astype(np.float32)
        return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])

    return pa.table(
        {
            "observation.state": vectors("state"),
            "action": vectors("action"),
            "timestamp": np.asarray(take.stamps, dtype=np.float32),
            "frame_index": np.arange(take.rows),
            "episode_index": np.full(take.rows, take.misdeclared.get("episode_index", 0)),
            "index": np.arange(take.rows),
            "task_index": np.zeros(take.rows, dtype=np.int64),
        }
    )


def _write_video(reel: Reel, path: Path) -> bool:
    """Link a video that is as it was recorded. Returns whether it had to be encoded instead."""
    path.parent.mkdir(parents=True, exist_ok=True)
    source = reel.frames[0][0]
    if reel.paint or reel.frames != [(source, index) for index in range(count_frames(source))]:
        encode(path, reel.pictures(), reel.fps)
        return True
    try:
        # The readers refuse a symbolic link that leaves its dataset.
        path.hardlink_to(source.resolve())
    except OSError:
        shutil.copyfile(source, path)
    return False


def _damage(path: Path, damage: Damage | None) -> None:
    if damage is None:
        return
    left = damage(path.read_bytes())
    path.unlink()  # Writing through a link would damage the source.
    if left is not None:
        path.write_bytes(left)
