"""Small generated videos and LeRobot datasets. Each frame carries its number in its pixels."""

import json
from dataclasses import dataclass, field
from fractions import Fraction

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from episodes.formats.clips import REPEATABLE

FPS = 10
CAMERA = "observation.images.top"
WIDTH, HEIGHT = 96, 64
BITS, BIT_PX = 12, 8
ENCODERS = {".webm": "libvpx-vp9", ".avi": "mpeg4"}


def scene(count=30, *, first=0, seed=0):
    """RGB frames of a textured view that pans steadily, numbered from `first`."""
    tiles = np.random.default_rng(seed).integers(40, 215, (HEIGHT // 8, WIDTH // 8, 3), np.uint8)
    view = tiles.repeat(8, axis=0).repeat(8, axis=1)
    frames = np.stack([np.roll(view, number, axis=1) for number in range(first, first + count)])
    for number, frame in enumerate(frames, start=first):
        frame[:BIT_PX] = np.repeat(255 * (number >> np.arange(BITS) & 1), BIT_PX)[:, None]
    return frames


def number_of(picture):
    """The number that `scene` drew into a frame, given the decoded `av.VideoFrame`."""
    bits = picture.to_ndarray(format="gray")[BIT_PX // 2, BIT_PX // 2 :: BIT_PX] > 127
    return int(bits @ (1 << np.arange(BITS)))


def joints(count, *, ahead=0):
    """Three joints that never rest together, or where they will be some rows ahead."""
    return np.sin((np.arange(count)[:, None] + ahead) / 6 + np.arange(3))


def write_video(path, frames=None, *, fps=FPS, times=None, rotation=0, tags=None, faststart=False):
    frames = scene() if frames is None else frames
    times = np.arange(len(frames)) / fps if times is None else times
    path.parent.mkdir(parents=True, exist_ok=True)
    tick = Fraction(1, fps if path.suffix == ".avi" else fps * 1000)
    with av.open(
        path, "w", container_options={"movflags": "faststart"} if faststart else {}
    ) as out:
        out.metadata.update(tags or {})
        options = {"g": "12", "crf": "12", **REPEATABLE}
        stream = out.add_stream(ENCODERS.get(path.suffix, "libx264"), fps, options)
        stream.metadata.update(tags or {})
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt = "yuv444p" if stream.width % 2 or stream.height % 2 else "yuv420p"
        stream.codec_context.time_base = tick
        stream.codec_context.thread_count = 1
        if rotation:
            stream.set_display_rotation(rotation)
        for pixels, time_s in zip(frames, times, strict=True):
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels))
            picture.pts, picture.time_base = round(time_s / tick), tick
            out.mux(stream.encode(picture))
        out.mux(stream.encode())
    return path


def png(pixels):
    encoder = av.CodecContext.create("png", "w")
    encoder.height, encoder.width, encoder.pix_fmt = *pixels.shape[:2], "rgb24"
    return b"".join(
        map(bytes, encoder.encode(av.VideoFrame.from_ndarray(pixels)) + encoder.encode())
    )


@dataclass
class Take:
    """One episode to write. Whatever is left out is sound, and has `length` samples."""

    length: int = 30
    frames: np.ndarray | None = None
    state: np.ndarray | None = None
    timestamps: np.ndarray | None = None
    task: str = "Stack the cups"
    columns: dict = field(default_factory=dict)
    entry: dict = field(default_factory=dict)
    """Fields to add to, or replace in, its entry in the list of episodes."""


def write_lerobot(root, takes=2, *, version="v2.1", images=False, info=None):
    """Write `takes`, a list or a count, as a dataset. Frames are numbered across its episodes."""
    takes = [Take() for _ in range(takes)] if isinstance(takes, int) else takes
    tasks = list(dict.fromkeys(take.task for take in takes))
    tables, films, entries = [], [], []
    for index, take in enumerate(takes):
        row, frame = sum(map(len, tables)), sum(map(len, films))
        film = scene(take.length, first=frame) if take.frames is None else take.frames
        table = _rows(take, index, row, tasks.index(take.task))
        if images:
            table = table.append_column(CAMERA, [[{"bytes": png(f), "path": None} for f in film]])
        entry = {"episode_index": index, "tasks": [take.task], "length": take.length}
        if version == "v3.0":
            entry |= _pointers(row, len(table), frame, len(film))
        tables.append(table)
        films.append(film)
        entries.append(entry | take.entry)
    (root / "meta").mkdir(parents=True)
    write = _write_v3 if version == "v3.0" else _write_v2
    write(root, tables, [] if images else films, entries, tasks)
    declared = _info(version, takes, tables[0], images) | (info or {})
    (root / "meta/info.json").write_text(json.dumps(declared))
    return root


def _rows(take, index, first_row, task_index):
    numbers = np.arange(take.length)
    state = joints(take.length) if take.state is None else take.state
    stamps = numbers / FPS if take.timestamps is None else take.timestamps
    return pa.table(
        {
            "observation.state": state.tolist(),
            "action": joints(take.length, ahead=1.5).tolist(),
            "timestamp": pa.array(stamps).cast(pa.float32()),
            "frame_index": numbers,
            "episode_index": np.full(take.length, index),
            "index": numbers + first_row,
            "task_index": np.full(take.length, task_index),
        }
        | take.columns
    )


def _pointers(row, rows, frame, frames):
    return {
        "data/chunk_index": 0,
        "data/file_index": 0,
        "dataset_from_index": row,
        "dataset_to_index": row + rows,
        f"videos/{CAMERA}/chunk_index": 0,
        f"videos/{CAMERA}/file_index": 0,
        f"videos/{CAMERA}/from_timestamp": frame / FPS,
        f"videos/{CAMERA}/to_timestamp": (frame + frames) / FPS,
    }


def _info(version, takes, table, images):
    features = {name: {"dtype": "float32", "shape": [1]} for name in table.column_names}
    for name in ("observation.state", "action"):
        features[name] = {"dtype": "float32", "shape": [3], "names": ["hip", "elbow", "wrist"]}
    features[CAMERA] = {"dtype": "image" if images else "video", "shape": [HEIGHT, WIDTH, 3]}
    return {
        "codebase_version": version,
        "fps": FPS,
        "total_episodes": len(takes),
        "total_frames": sum(take.length for take in takes),
        "features": features,
    }


def _write_v2(root, tables, films, entries, tasks):
    for index, table in enumerate(tables):
        _write_table(root / f"data/chunk-000/episode_{index:06d}.parquet", table)
    for index, film in enumerate(films):
        write_video(root / f"videos/chunk-000/{CAMERA}/episode_{index:06d}.mp4", film)
    listed = [{"task_index": index, "task": task} for index, task in enumerate(tasks)]
    for name, lines in (("episodes", entries), ("tasks", listed)):
        (root / f"meta/{name}.jsonl").write_text("".join(f"{json.dumps(x)}\n" for x in lines))


def _write_v3(root, tables, films, entries, tasks):
    _write_table(root / "data/chunk-000/file-000.parquet", pa.concat_tables(tables))
    if films:
        video = root / f"videos/{CAMERA}/chunk-000/file-000.mp4"
        write_video(video, np.concatenate(films), faststart=True)
    listing = pa.Table.from_struct_array(pa.array(entries))
    _write_table(root / "meta/episodes/chunk-000/file-000.parquet", listing)
    listed = pa.table({"task_index": range(len(tasks)), "__index_level_0__": tasks})
    _write_table(root / "meta/tasks.parquet", listed)


def _write_table(path, table):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path, row_group_size=25)
