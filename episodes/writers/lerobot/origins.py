"""The datasets that pieces come from."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from episodes.formats.lerobot.catalogue import Catalogue
from episodes.formats.lerobot.info import LIMIT_MB
from episodes.formats.lerobot.layout import Layout
from episodes.formats.sources import Rows
from episodes.writers.lerobot.pixels import DepthScale
from episodes.writers.pieces import Piece
from inputs.locations import Location
from inputs.text import read_text

# Columns that a writing may add. Datasets with and without them can be joined.
SKIP, SOURCE_CLOCK = ADDED = ("keepset.skip", "keepset.source_timestamp")
SUBTASK = "subtask_index"
# Files of meta/ that say what columns mean, and nothing of any one episode.
MODALITY = "modality.json"
SUBTASK_TABLES = ("subtasks.parquet", "subtasks.jsonl")
TABLES = (MODALITY, *SUBTASK_TABLES)


class Origin:
    def __init__(self, root: Location, folder: Location) -> None:
        self.layout, self._folder = Layout(root, folder), folder
        self.declared: dict[str, Any] = json.loads(
            read_text(folder / "meta/info.json", limit_mb=LIMIT_MB)
        )

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.layout)

    @cached_property
    def tables(self) -> dict[str, bytes]:
        paths = {name: self._folder / "meta" / name for name in TABLES}
        return {name: path.read_bytes() for name, path in paths.items() if path.is_file()}

    @cached_property
    def shapes(self) -> dict[str, object]:
        return {
            key: (one.dtype, one.shape, one.names, DepthScale.of(self.declared["features"][key]))
            for key, one in self.layout.info.features.items()
            if key not in (*ADDED, SUBTASK)
        }

    def fps(self, piece: Piece) -> float:
        """The frame rate, rounded, since LeRobot takes a whole number."""
        fps = self.layout.info.fps
        return fps if piece.speed == 1 else max(round(fps / piece.speed), 1)


class Origins:
    def __init__(self) -> None:
        self._known: dict[Location, Origin] = {}

    def of(self, piece: Piece) -> Origin:
        root, rows = piece.source.root, rows_of(piece)
        assert rows is not None
        above = (root / folder for folder in PurePosixPath(rows.path).parents)
        folder = next((one for one in above if (one / "meta/info.json").is_file()), root)
        if folder not in self._known:
            self._known[folder] = Origin(root, folder)
        return self._known[folder]


def rows_of(piece: Piece) -> Rows | None:
    return next((log.source for log in piece.source.logs if isinstance(log.source, Rows)), None)


def why_not(pieces: Sequence[Piece], origins: Origins | None = None) -> str | None:
    """Why these cannot be one LeRobot dataset, if they cannot."""
    origins = origins or Origins()
    for piece in pieces:
        if rows_of(piece) is None:
            return f"{piece.source.name} has no rows in a LeRobot dataset."
        first, origin = origins.of(pieces[0]), origins.of(piece)
        names = f"{pieces[0].source.name} and {piece.source.name}"
        if origin.fps(piece) != first.fps(pieces[0]):
            return f"{names} run at {first.fps(pieces[0]):g} and {origin.fps(piece):g} fps."
        features = origin.layout.info.features
        for name, shown in piece.cameras.items():
            if features[name].dtype != features[shown].dtype:
                return f"{name} and {shown} cannot be swapped: only one of them is a video."
        if origin is not first:
            ours, theirs = first.shapes, origin.shapes
            for key in sorted({*ours, *theirs}):
                if ours.get(key) != theirs.get(key):
                    return f"{names} differ in the feature {key}."
    return None
