"""Writes simulated attempts as a LeRobot v2.1 dataset."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from keepset.demo.camera import HEIGHT, WIDTH
from keepset.demo.physics import FPS, FRAMES, JOINTS, TIMES, Attempt

CAMERA = "observation.images.side"
CHUNK = 1000
DATA_PATH = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
VIDEO_PATH = "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4"

Stats = dict[str, dict[str, Any]]

_JOINTS = {"dtype": "float32", "shape": [len(JOINTS)], "names": JOINTS}
FEATURES = {
    CAMERA: {
        "dtype": "video",
        "shape": [HEIGHT, WIDTH, 3],
        "names": ["height", "width", "channels"],
        "info": {
            "video.height": HEIGHT,
            "video.width": WIDTH,
            "video.channels": 3,
            "video.fps": FPS,
            "video.codec": "h264",
            "video.pix_fmt": "yuv420p",
            "video.is_depth_map": False,
            "has_audio": False,
        },
    },
    "observation.state": _JOINTS,
    "action": _JOINTS,
    "timestamp": {"dtype": "float32", "shape": [1], "names": None},
    **{
        name: {"dtype": "int64", "shape": [1], "names": None}
        for name in ("frame_index", "episode_index", "index", "task_index")
    },
}


def write_episode(
    folder: Path, index: int, task_index: int, attempt: Attempt, frames: Sequence[Image.Image]
) -> Stats:
    columns: dict[str, NDArray[Any]] = {
        "observation.state": attempt.state.astype(np.float32),
        "action": attempt.action.astype(np.float32),
        "timestamp": TIMES.astype(np.float32),
        "frame_index": np.arange(FRAMES),
        "episode_index": np.full(FRAMES, index),
        "index": np.arange(FRAMES) + index * FRAMES,
        "task_index": np.full(FRAMES, task_index),
    }
    table = pa.table({name: pa.array(list(values)) for name, values in columns.items()})
    pq.write_table(table, _place(folder, DATA_PATH, index))
    _write_video(_place(folder, VIDEO_PATH, index), frames)

    stats = {name: _stats(values.reshape(FRAMES, -1), FRAMES) for name, values in columns.items()}
    sample = np.stack([np.asarray(frame)[::8, ::8] for frame in frames[::8]])
    return {CAMERA: _stats(sample.reshape(-1, 3, 1, 1) / 255, len(sample)), **stats}


def write_meta(
    folder: Path,
    tasks: Sequence[str],
    episodes: Sequence[tuple[int, Stats]],
    metadata: Sequence[Mapping[str, Any]] = (),
) -> None:
    """Describe the dataset, given each episode's task index and statistics."""
    total = len(episodes)
    info = {
        "codebase_version": "v2.1",
        "robot_type": "simulated_planar_arm",
        "total_episodes": total,
        "total_frames": total * FRAMES,
        "total_tasks": len(tasks),
        "total_videos": total,
        "total_chunks": (total - 1) // CHUNK + 1,
        "chunks_size": CHUNK,
        "fps": FPS,
        "splits": {"train": f"0:{total}"},
        "data_path": DATA_PATH,
        "video_path": VIDEO_PATH,
        "features": FEATURES,
    }
    meta = folder / "meta"
    meta.mkdir(parents=True, exist_ok=True)
    _write_lines(meta / "tasks.jsonl", ({"task_index": i, "task": t} for i, t in enumerate(tasks)))
    _write_lines(
        meta / "episodes.jsonl",
        (
            {"episode_index": i, "tasks": [tasks[task_index]], "length": FRAMES}
            | dict(metadata[i] if metadata else {})
            for i, (task_index, _) in enumerate(episodes)
        ),
    )
    _write_lines(
        meta / "episodes_stats.jsonl",
        ({"episode_index": i, "stats": stats} for i, (_, stats) in enumerate(episodes)),
    )
    # Written last, so that an interrupted run does not look like a dataset.
    (meta / "info.json").write_text(json.dumps(info, indent=2))


def _place(folder: Path, template: str, index: int) -> Path:
    name = template.format(episode_chunk=index // CHUNK, episode_index=index, video_key=CAMERA)
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _write_video(path: Path, frames: Iterable[Image.Image]) -> None:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("h264", FPS, options={"preset": "ultrafast", "crf": "21"})
        stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        # Episodes are already written in parallel, and one thread gives the same bytes anywhere.
        stream.codec_context.thread_count = 1
        # Left to itself, the encoder would set up a new colour converter for every frame.
        converter = VideoReformatter()
        for image in frames:
            frame = av.VideoFrame.from_numpy_buffer(np.asarray(image), "rgb24")
            container.mux(
                stream.encode(
                    converter.reformat(frame, format="yuv420p", interpolation="POINT", threads=1)
                )
            )
        container.mux(stream.encode())


def _stats(rows: NDArray[Any], count: int) -> dict[str, Any]:
    summaries = {"min": rows.min(0), "max": rows.max(0), "mean": rows.mean(0), "std": rows.std(0)}
    return {name: values.tolist() for name, values in summaries.items()} | {"count": [count]}


def _write_lines(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
