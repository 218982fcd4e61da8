"""Any episodes as clips and signals under a manifest, which Keepset reads back."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from episodes.formats import Unreadable
from episodes.formats.episode import TIED_ROLES, Camera, Episode
from episodes.formats.frames import USUAL_FPS, read_frames
from episodes.formats.signals import Signal, read_log
from episodes.formats.sources import Video
from episodes.writers import spans
from episodes.writers.pieces import Piece, Span, Written
from episodes.writers.staging import naming, placed, whole
from episodes.writers.video import Clock, write_video
from inputs.locations import copy

# Times are sums of floats, so one that should fall on a cut may lie just before it.
SLACK_S = 1e-4
Entry = dict[str, Any]


def write_clips(pieces: Sequence[Piece], destination: Path) -> list[Written]:
    written, entries, used = [], [], Counter[str]()
    with whole(destination, pieces) as root:
        for number, piece in enumerate(pieces):
            name = piece.source.name
            used[name.casefold()] += 1
            name += f"-{copy}" if (copy := used[name.casefold()]) > 1 else ""
            with naming(piece):
                entry, frames = _write(piece, root, f"episodes/{number:06d}")
            entries.append({"name": name, **entry})
            written.append(Written(name, None, frames))
        manifest = json.dumps({"episodes": entries}, indent=1, ensure_ascii=False)
        (root / "keepset.json").write_text(manifest, encoding="utf-8")
    return written


def _write(piece: Piece, root: Path, folder: str) -> tuple[Entry, int]:
    source = piece.source
    signals: dict[str, Signal] = {}
    for log in source.logs:
        with naming(piece, log):
            signals |= read_log(source, log).signals
    within, cameras = _kept(piece, signals), []
    for number, camera in enumerate(source.cameras):
        with naming(piece, spans.camera_for(piece, camera.name)):
            cameras.append(_camera(piece, camera, within, root, f"{folder}/camera-{number}"))
    captions = source.captions if piece.captions is None else piece.captions
    task = source.instruction if piece.instruction is None else piece.instruction
    entry = {
        "task": task or ("" if source.expects_instruction else None),
        "group": source.group,
        "metadata": spans.metadata(piece, within),
        "fps": source.fps and source.fps / piece.speed,
        "cameras": [camera for camera, _ in cameras],
        "signals": [
            {"name": name}
            | _signal(piece, signal, within, root, f"{folder}/signal-{number}.npy")
            | _tie(piece, signal, signals)
            for number, (name, signal) in enumerate(signals.items())
        ],
        "captions": list(_intervals(captions, piece, within)),
        "flags": list(_intervals(source.flags, piece, within)),
    }
    if masked := spans.masks(piece, within):
        placed(root / folder / "masks.json").write_text(json.dumps(masked))
    return entry, max((frames for _, frames in cameras), default=0)


def _kept(piece: Piece, signals: dict[str, Signal]) -> Span:
    source, duration_s = piece.source, math.inf
    if piece.lags_s:
        clocks = [one.times for one in signals.values() if len(one.times) > 1]
        ends = [float(np.nanmax(times) + np.nanmedian(np.diff(times))) for times in clocks]
        duration_s = max(ends) if ends else _filmed_s(source)
    start_s, end_s = spans.kept(piece, duration_s)
    if source.fps:
        start_s = math.ceil((start_s - SLACK_S) * source.fps) / source.fps
    return start_s, end_s


def _filmed_s(source: Episode) -> float:
    last = max(frame.time_s for camera in source.cameras for frame in read_frames(source, camera))
    return last + 1 / (source.fps or USUAL_FPS)


def _camera(piece: Piece, named: Camera, within: Span, root: Path, stem: str) -> tuple[Entry, int]:
    source, camera = piece.source, spans.camera_for(piece, named.name)
    lag_s = piece.lags_s.get(named.name, 0)
    lag_s = round(lag_s * source.fps) / source.fps if source.fps else lag_s
    start_s, end_s = (edge + lag_s for edge in within)
    entry: Entry = {
        "name": named.name,
        "mount": named.mount,
        "side": named.side,
        "depth": camera.is_depth,
    }
    if camera.intrinsics:
        entry["intrinsics"] = camera.intrinsics.model_dump(exclude_none=True)
    untouched = (start_s, end_s, piece.speed) == (0, math.inf, 1)
    if untouched and isinstance(video := camera.source, Video) and not video.window:
        file = stem + Path(video.path).suffix.lower()
        count = sum(1 for _ in read_frames(source, camera))
        copy(source.root / video.path, placed(root / file))
        return entry | {"file": file, "start_s": camera.start_s}, count
    with closing(read_frames(source, camera)) as frames:
        times = list(takewhile(lambda at: at < end_s - SLACK_S, (one.time_s for one in frames)))
    first = next((number for number, at in enumerate(times) if at >= start_s - SLACK_S), None)
    if first is None:
        raise Unreadable(f"The camera {named.name} has no frame in the stretch that is kept.")
    shown = ((at - times[first]) * piece.speed for at in times[first:])
    clock = Clock.of(shown, (source.fps or USUAL_FPS) / piece.speed)
    write_video(source, camera, first, clock, placed(root / f"{stem}.mp4"))
    late_s = 0 if source.fps else max(round((times[first] - start_s) * piece.speed, 6), 0)
    return entry | {"file": f"{stem}.mp4", "start_s": late_s}, len(clock.ticks)


def _signal(piece: Piece, signal: Signal, within: Span, root: Path, file: str) -> Entry:
    times = signal.times
    # A log may begin before the first frame, and loses that only to a trim.
    inside = (times >= (within[0] or -math.inf) - SLACK_S) & (times < within[1] - SLACK_S)
    if signal.role == "pose" and not piece.source.fps:
        # Points are projected by the nearest pose, which for those at a cut may lie beyond it.
        inside[np.searchsorted((times[1:] + times[:-1]) / 2, within)] = True
    entry: Entry = {
        "file": file,
        "role": signal.role,
        "channels": signal.names,
        "grippers": [str(place) for place in signal.grippers or ()],
        "side": signal.side,
        "track": signal.track and _following(signal.track.model_dump(), "camera", piece),
    }
    values = signal.values[inside]
    if (signal.role == "pose" or (signal.track and signal.track.is_pose)) and values.shape[1] == 7:
        entry["quaternion"] = "xyzw"
    if not piece.source.fps:
        values = np.column_stack([(times[inside] - within[0]) * piece.speed, values])
        entry |= {"time": 0, "time_unit": "s", "time_origin": 0}
    np.save(placed(root / file), values)
    return entry


def _tie(piece: Piece, signal: Signal, signals: dict[str, Signal]) -> Entry:
    """What a pose or a confidence is of. A person may have given that track another role."""
    if signal.role == "pose" and signal.of:
        return _following({"of": signal.of}, "of", piece)
    if signal.role == "confidence" and (track := signals.get(signal.of or "")) and track.track:
        return {"of": signal.of}
    return {"role": "other"} if signal.role in TIED_ROLES else {}


def _intervals(intervals: Sequence[Any], piece: Piece, within: Span) -> Iterator[Entry]:
    for one in intervals:
        if span := spans.moved((one.start_s, one.end_s), piece, within):
            moved = one.model_dump() | {"start_s": span[0], "end_s": span[1]}
            yield _following(moved, "stream", piece)


def _following(entry: Entry, key: str, piece: Piece) -> Entry:
    """What names a swapped camera under this key follows its pictures."""
    renamed = piece.new_camera_names.get(entry.get(key) or "")
    return entry | {key: renamed} if renamed else entry
