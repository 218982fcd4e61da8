"""GR00T's `meta/modality.json`: which cameras are in use, and which limb each channel is of."""

import re
from collections.abc import Sequence

from pydantic import BaseModel, NonNegativeInt, ValidationError

from episodes.formats.episode import Column, Defect
from episodes.formats.lerobot.info import LIMIT_MB
from episodes.formats.lerobot.layout import Layout
from inputs.errors import BadInput
from inputs.text import read_text

FILE = "meta/modality.json"
NAMELESS = re.compile(r"(motor|joint|state|action)?_?\d+")
# GR00T lists the texts of all its annotations as tasks, and these say whether a take is any good.
VALIDITY = ("valid", "invalid")
VERDICT = "annotation.human.validity"


class Limb(BaseModel):
    start: NonNegativeInt
    end: NonNegativeInt
    original_key: str | None = None


class View(BaseModel):
    original_key: str | None = None


class Modality(BaseModel):
    state: dict[str, Limb] = {}
    action: dict[str, Limb] = {}
    video: dict[str, View] = {}
    annotation: dict[str, object] | None = None

    def named(self, column: Column, width: int) -> Column:
        """The column with its limbs' names, unless its channels have names of their own."""
        limbs = [
            (name, limb)
            for usual, listed in (("observation.state", self.state), ("action", self.action))
            for name, limb in listed.items()
            if (limb.original_key or usual) == column.name and limb.end <= width
        ]
        if not limbs or not all(map(NAMELESS.fullmatch, column.channels)):
            return column
        names = [*column.channels] if len(column.channels) == width else [*map(str, range(width))]
        for name, limb in limbs:
            own = range(limb.start, limb.end)
            for at in own:
                names[at] = f"{name}_{at - limb.start}" if len(own) > 1 else name
        return column.model_copy(update={"channels": names}) if len({*names}) == width else column

    def leaves_out(self, camera: str) -> bool:
        used = [view.original_key or name for name, view in self.video.items()]
        return bool(used) and not {camera, camera.rpartition(".")[2]} & {*used}

    def apart(self, tasks: Sequence[str]) -> tuple[list[str], dict[str, str]]:
        """The tasks that are instructions, and as metadata any that is a verdict."""
        if "human.validity" not in (self.annotation or {}):
            return list(tasks), {}
        verdict = next((task for task in tasks if task in VALIDITY), None)
        return [task for task in tasks if task not in VALIDITY], {
            VERDICT: verdict
        } if verdict else {}


def read_modality(layout: Layout) -> tuple[Modality, list[Defect]]:
    try:
        for file in layout.files(FILE):
            text = read_text(layout.root / file, limit_mb=LIMIT_MB)
            return Modality.model_validate_json(text), []
    except (ValidationError, BadInput):
        unused = Defect(
            check="unreadable",
            level="note",
            message="It is not as GR00T writes it, and is not used.",
            expected="A start and an end for each part of the state and the action.",
            remedy="Restore the file.",
            file=layout.relative(FILE),
        )
        return Modality(), [unused]
    return Modality(), []
