"""An evaluator's settings file."""

from pathlib import Path
from typing import Any, Literal

import rfc8785
from pydantic import Field, field_validator

from inputs.documents import Document
from inputs.errors import BadInput
from rubrics.fields import Part

FILE = "evaluator.yaml"
Download = Literal["clips", "times", "signals", "measurements"]


class Settings(Part):
    name: str = Field(pattern=r"^[^\x00-\x1f]+$", max_length=100, coerce_numbers_to_str=True)
    download: tuple[Download, ...] = ("clips", "measurements")
    reads_measurements: bool = True
    timeout_s: float = Field(300, gt=0, le=3000, description="Links last for an hour.")
    ignore: tuple[str, ...] = ()
    settings: dict[str, Any] = {}

    @field_validator("settings")
    @classmethod
    def _is_json(cls, settings: dict[str, Any]) -> dict[str, Any]:
        try:
            rfc8785.dumps(settings)
        except rfc8785.CanonicalizationError as error:
            raise ValueError(f"JSON cannot hold this ({error}). Put it in quotes.") from error
        return settings


def read(folder: Path) -> Settings:
    if not (folder / FILE).exists():
        raise BadInput(
            f"{folder} has no {FILE}. Name your evaluator's folder with --folder, "
            "or start one with `keepset agent init`."
        )
    return Document.read(folder / FILE).validate(Settings)
