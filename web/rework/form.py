"""The rows of the form on which fixes are chosen. Fields are named as in `3-start_s`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict
from pydantic import ValidationError

from batches.rework.fixes import FIXES, Fix, covered, length_of
from batches.rework.proposals import Proposal
from episodes.formats import Episode
from episodes.writers.pieces import Piece
from inputs.errors import BadInput

KINDS = {
    "trim": "Trim",
    "split": "Split",
    "mask": "Mask frames",
    "instruction": "Correct the instruction",
    "caption": "Correct a caption",
    "swap_cameras": "Swap cameras",
    "shift": "Retime a camera",
    "pace": "Retime the episode",
}
FIELDS = {
    "start_s": "the start",
    "end_s": "the end",
    "text": "the text",
    "caption": "the caption",
    "camera": "the camera",
    "other": "the other camera",
    "lag_s": "the lag",
    "speed": "the factor",
}


@dataclass(frozen=True)
class Row:
    key: str
    kind: str
    values: dict[str, Any]
    ticked: bool = True
    why: str = ""

    @property
    def label(self) -> str:
        return KINDS[self.kind]

    def fix(self) -> Fix:
        try:
            return FIXES.validate_python([{"kind": self.kind, **self.values}])[0]
        except ValidationError as error:
            fault = error.errors()[0]
            where = ", ".join([self.label, *(FIELDS[str(field)] for field in fault["loc"][2:])])
            raise BadInput(f"{where}: {fault['msg'].removeprefix('Value error, ')}.") from None


def rows_for(proposals: Sequence[Proposal]) -> list[Row]:
    return [
        Row(str(at), one.fix.kind, one.fix.model_dump(exclude={"kind"}), one.ticked, one.why)
        for at, one in enumerate(proposals)
    ]


def posted_rows(data: QueryDict) -> list[Row]:
    keys = [name.removesuffix("-kind") for name in data if name.endswith("-kind")]
    return [
        Row(
            key,
            kind,
            {field: value for field in FIELDS if (value := data.get(f"{key}-{field}"))},
            ticked=f"{key}-ticked" in data,
            why=data.get(f"{key}-why", ""),
        )
        for key in keys
        if (kind := data.get(f"{key}-kind", "")) in KINDS
    ]


def blank_rows(source: Episode) -> list[Row]:
    """One of each kind that this episode allows, for the page's script to copy."""
    cameras = [camera.name for camera in source.cameras]
    blanks: dict[str, dict[str, Any]] = {"trim": {}, "split": {}, "mask": {}}
    blanks["instruction"] = {"text": source.instruction}
    if source.captions:
        blanks["caption"] = {"caption": 0, "text": source.captions[0].text}
    if len(cameras) > 1:
        blanks["swap_cameras"] = {"camera": cameras[0], "other": cameras[1]}
    if cameras:
        blanks["shift"] = {"lag_s": 0}
    blanks["pace"] = {"speed": 1}
    return [Row("NEW", kind, values) for kind, values in blanks.items()]


def results_of(pieces: Sequence[Piece], duration_s: float) -> Iterator[str]:
    for piece in pieces:
        start, end = covered(piece, duration_s)
        words = f"{(end - start) * piece.speed:.2f} s long, from {start:.2f} s to {end:.2f} s"
        yield words + (f", with {length_of(piece.masks):.2f} s masked" if piece.masks else "")
