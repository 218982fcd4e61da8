"""Files that are lost or damaged, and metadata that is wrong about them."""

from dataclasses import replace
from functools import partial

import numpy as np

from planting.fault import Draw, Planted, require
from planting.metadata import (
    LISTING,
    PLACES,
    ROWS,
    V2_ROWS,
    add,
    edit,
    stats_of,
    to_v3,
    write_stats,
)
from planting.take import Take

COLUMNS = {"state": "observation.state", "action": "action"}


def missing_stream(take: Take, draw: Draw) -> Planted:
    camera = draw.one_of([*take.cameras])
    stream, how = draw.variant((camera, "absent"), ("log", "absent"), (camera, "empty"))
    left = None if how == "absent" else b""
    return Planted(replace(take, damage={stream: lambda _: left}), {"stream": stream, "how": how})


def unreadable(take: Take, draw: Draw) -> Planted:
    camera = draw.one_of([*take.cameras])
    stream, how = draw.variant(
        (camera, "truncated"), ("log", "truncated"), (camera, "zeroed"), (camera, "no header")
    )
    share = draw.between(0.2, 0.8)

    def damage(data: bytes) -> bytes:
        at, size = int(len(data) * share), len(data) // 8
        match how:
            case "truncated":
                return data[:at]
            case "zeroed":
                return data[:at] + bytes(size) + data[at + size :]
            case _:
                return draw.rng.bytes(size) + data[size:]

    details = {"stream": stream, "how": how, "share": share}
    return Planted(replace(take, damage={stream: damage}), details)


def frame_count(take: Take, draw: Draw) -> Planted:
    [(camera, reel)] = take.cameras.items()
    extra = draw.variant(-1, -draw.samples(0.2, 3, take.fps), draw.samples(0.1, 0.5, take.fps))
    frames = (reel.frames + draw.neighbour.cameras[camera].frames)[: take.length + extra]
    return Planted(take.with_camera(camera, replace(reel, frames=frames)), {"extra_frames": extra})


def index_mismatch(take: Take, draw: Draw) -> Planted:
    wrong = {
        "length": take.rows + draw.sign() * draw.samples(0.1, 3, take.rate),
        "total_frames": take.rows + draw.neighbour.rows,
        "episode_index": draw.one_of(range(1, 20)),
    }
    camera, reel = next(iter(take.cameras.items()))
    rows, cut = draw.neighbour.rows, draw.one_of(range(1, take.rows))
    skipped = {"episode_index": draw.one_of(range(1, 20))}
    row_range = dict.fromkeys(["dataset_from_index", "dataset_to_index"], rows)
    drift_s = draw.between(0.3, 10) / 1000
    drift = {f"videos/{camera}/{end}_timestamp": drift_s for end in ("from", "to")}
    rewrites = {
        "numbering": (to_v3, partial(add, ROWS, skipped), partial(add, LISTING, skipped)),
        "from_timestamp": (to_v3, partial(add, LISTING, drift)),
        "row range": (to_v3, partial(add, LISTING, row_range)),
        "row order": (to_v3, partial(edit, ROWS, lambda table: table[cut:] + table[:cut])),
        "index": (partial(add, V2_ROWS, {"index": rows}),),
        "rows deleted before": (
            to_v3,
            partial(add, LISTING, row_range),
            partial(add, ROWS, {"index": rows}),
        ),
    }
    field = draw.variant(*wrong, *rewrites, "video_fps")
    if field in rewrites:
        details = {"how": field} | ({"drift_s": drift_s} if field == "from_timestamp" else {})
        return Planted(replace(take, rewrites=rewrites[field]), details)
    if field in wrong:
        return Planted(replace(take, misdeclared={field: wrong[field]}), {field: wrong[field]})
    fps = draw.one_of([rate for rate in (15, 20, 25, 60) if rate != take.fps])
    encoded = replace(reel, fps=fps, paint=lambda _, picture: picture)
    return Planted(take.with_camera(camera, encoded), {field: fps})


def stale_stats(take: Take, draw: Draw) -> Planted:
    signal, place = draw.one_of([*COLUMNS]), draw.one_of(PLACES)
    rows = take.signals[signal]
    spread = rows.std(axis=0)
    channel = draw.one_of(
        [joint for joint in take.arm if spread[joint] > spread[take.arm].max() / 4]
    )
    how = draw.variant("degrees", "zero moved", "nan", "zero std", "channel added", "from before")
    stats = stats_of(rows)
    match how:
        case "degrees":
            stats = stats_of(np.degrees(rows))
        case "zero moved":
            offset = draw.sign() * draw.between(0.5, 2) * np.ptp(rows[:, channel])
            stats = stats_of(rows + offset * (np.arange(len(spread)) == channel))
        case "nan":
            stats[draw.one_of(["min", "max", "mean", "std"])][channel] = np.nan
        case "zero std":
            stats["std"][channel] = 0.0
        case "channel added":
            stats = stats_of(rows[:, :-1])
        case _:
            earlier = rows[: round(len(rows) * draw.between(0.1, 0.4))]
            require(earlier[:, channel].std() < spread[channel] / 2)
            stats = stats_of(earlier)
    columns = {name: stats_of(take.signals[own]) for own, name in COLUMNS.items()}
    write = partial(write_stats, place, columns | {COLUMNS[signal]: stats})
    details = {"how": how, "in": place, "signal": signal, "channel": channel}
    return Planted(replace(take, rewrites=(write,)), details)


def instruction_missing(take: Take, draw: Draw) -> Planted:
    task = draw.variant("", " ", "\n")
    return Planted(replace(take, task=task), {"task": task})
