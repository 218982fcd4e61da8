"""Episodes of LeRobot datasets as a new one, of the first one's version."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from episodes.writers.lerobot.layout import open_layout
from episodes.writers.lerobot.matching import matched
from episodes.writers.lerobot.meta import Meta
from episodes.writers.lerobot.origins import SUBTASK_TABLES, Origins, why_not
from episodes.writers.lerobot.rows import Plan, cut
from episodes.writers.lerobot.videos import VideoWriter
from episodes.writers.pieces import Piece, Written
from episodes.writers.staging import naming, whole
from inputs.errors import BadInput

__all__ = ["why_not", "write_lerobot"]


def write_lerobot(
    pieces: Sequence[Piece], destination: Path, *, keep_clock: bool = False
) -> list[Written]:
    """Write a dataset. `keep_clock` leaves uneven timestamps, which LeRobot's loader refuses."""
    origins, written = Origins(), []
    with whole(destination, pieces) as root:
        if why := why_not(pieces, origins):
            raise BadInput(why)
        pieces = list(map(matched, pieces))
        plan = Plan.of(pieces, origins, keep_clock=keep_clock)
        meta = Meta(origins.of(pieces[0]), plan, pieces[0])
        videos = VideoWriter(pieces, meta)
        with open_layout(root, meta) as layout:
            for index, piece in enumerate(pieces):
                with naming(piece):
                    take = cut(piece, origins.of(piece), plan, meta.place(index))
                    samples = videos.write(take, partial(layout.video_path, episode=index))
                layout.add(take.table, *meta.describe(take, samples))
                written.append(Written(f"episode_{index:06d}", index, len(take.table)))
        for name, content in origins.of(pieces[0]).tables.items():
            if not (plan.subtasks and name in SUBTASK_TABLES):
                (root / "meta" / name).write_bytes(content)
    return written
