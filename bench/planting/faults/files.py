"""Files that are lost or damaged, and metadata that is wrong about them."""

from dataclasses import replace

from planting.fault import Draw, Planted
from planting.take import Take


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
    field = draw.variant(*wrong, "video_fps")
    if field in wrong:
        return Planted(replace(take, misdeclared={field: wrong[field]}), {field: wrong[field]})
    [(camera, reel)] = take.cameras.items()
    fps = draw.one_of([15, 20, 25, 60])
    encoded = replace(reel, fps=fps, paint=lambda _, picture: picture)
    return Planted(take.with_camera(camera, encoded), {field: fps})


def instruction_missing(take: Take, draw: Draw) -> Planted:
    task = draw.variant("", " ", "\n")
    return Planted(replace(take, task=task), {"task": task})
