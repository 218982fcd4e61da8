"""The figures that the player draws, ten seconds at a time, so that no episode is too long."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from episodes import formats
from episodes.formats import NotRead, Unreadable
from episodes.formats.parquet import Floats
from episodes.media import clip
from episodes.models import Episode
from judgments.tracks import Figure, Tracks

# The player's `tracks.js` holds these two as well.
PART_S = 10
STEPS = 10_000


def tracks_of(episode: Episode) -> Tracks:
    """The caller must have made sure that the files are unchanged."""
    return _read(episode.digest, episode.source.model_dump_json())


@lru_cache(maxsize=4)
def _read(digest: str, source: str) -> Tracks:
    return Tracks(formats.Episode.model_validate_json(source))


def figures_in(episode: Episode, part: int) -> list[dict[str, Any]]:
    """Each track on every camera that can show it, or else in an inset."""
    tracks, start_s, end_s = tracks_of(episode), part * PART_S, (part + 1) * PART_S
    figures = []
    for number in range(len(episode.source.cameras)):
        with suppress(NotRead, Unreadable):
            frames = np.array(clip(episode, number).times)
            first, last = np.searchsorted(frames, [start_s, end_s], side="right")
            times = frames[max(first - 1, 0) : max(last, 1)]
            figures += [_as_data(one, number, times) for one in tracks.on_camera(number, times)]
    placed = {figure["name"] for figure in figures}
    insets = (tracks.inset(name, start_s, end_s) for name in tracks.names if name not in placed)
    return figures + [_as_data(figure, None, times) for times, figure in insets]


def _as_data(figure: Figure, camera: int | None, times: Floats) -> dict[str, Any]:
    known = np.isfinite(figure.points)
    steps = np.round(np.where(known, figure.points, 0) * STEPS).astype(int).astype(object)
    return {
        "name": figure.name,
        "kind": figure.kind,
        "side": figure.side,
        "label": figure.label,
        "anchor": figure.anchor,
        "bones": figure.bones,
        "camera": camera,
        "times": times.round(4).tolist(),
        "points": np.where(known, steps, np.array(None)).reshape(len(times), -1).tolist(),
        "doubted": [np.flatnonzero(row).tolist() for row in figure.doubted],
    }
