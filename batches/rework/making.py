"""Writing an episode's pieces into the store, and reading them back as new episodes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from episodes.formats import Episode, open_dataset
from episodes.formats.sources import Rows
from episodes.lineage import REWORK_OF
from episodes.writers.clips import write_clips
from episodes.writers.lerobot import write_lerobot
from episodes.writers.pieces import Piece
from inputs.errors import BadInput
from inputs.folders import is_whole, writing
from inputs.locations import Location


def make(pieces: Sequence[Piece], folder: Location, *, name: str, original: str) -> list[Episode]:
    """Write the pieces, and read them back. A whole folder is an earlier try's finished work."""
    source = pieces[0].source
    is_lerobot = any(isinstance(log.source, Rows) for log in source.logs)
    link = {REWORK_OF: original}
    if not is_whole(folder):
        write = partial(write_lerobot, keep_clock=True) if is_lerobot else write_clips
        with writing(folder) as draft:
            write([replace(piece, metadata=link) for piece in pieces], draft)
    written = open_dataset(folder).episodes
    if len(written) != len(pieces):
        raise BadInput(f"{folder} holds {len(written)} episodes, and should hold {len(pieces)}.")
    return [
        (_with_roles(episode, source) if is_lerobot else episode).model_copy(
            update={
                "name": f"{name}-part{number}" if len(written) > 1 else name,
                "aliases": [],
                "group": source.group,
                "metadata": source.metadata | episode.metadata | link,
            }
        )
        for number, episode in enumerate(written, 1)
    ]


def _with_roles(episode: Episode, source: Episode) -> Episode:
    """LeRobot has no place for what a person has said that a stream is for."""
    mounts = {c.name: {"mount": c.mount, "side": c.side} for c in source.cameras}
    columns = {column.name: column for log in source.logs for column in log.columns}
    cameras = [camera.model_copy(update=mounts.get(camera.name)) for camera in episode.cameras]
    logs = [
        log.model_copy(update={"columns": [columns.get(c.name, c) for c in log.columns]})
        for log in episode.logs
    ]
    return episode.model_copy(update={"cameras": cameras, "logs": logs})
