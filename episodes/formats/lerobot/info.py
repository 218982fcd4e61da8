"""`meta/info.json`: the features, the rate and the path templates."""

import math
import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from episodes.formats.episode import Column
from episodes.formats.recording import MOST_CHANNELS
from episodes.formats.roles import is_outcome, role_of
from inputs.errors import BadInput
from inputs.locations import Location
from inputs.text import read_text

LIMIT_MB = 20
BOOKKEEPING = {"timestamp", "frame_index", "episode_index", "index", "task_index"}


class Feature(BaseModel):
    dtype: str = ""
    shape: list[int | None] | None = None
    names: Any = None
    info: dict[str, Any] | None = None
    video_info: dict[str, Any] | None = None

    def declared(self, key: str) -> Any:
        said = (self.video_info or {}) | (self.info or {})
        return said.get(f"video.{key}", said.get(key))

    @property
    def is_camera(self) -> bool:
        return self.dtype in ("video", "image")

    @property
    def width(self) -> int:
        return math.prod(side or 1 for side in self.shape or ())

    @property
    def is_signal(self) -> bool:
        is_number = self.dtype.startswith(("float", "int", "uint", "bool"))
        return is_number and self.width <= MOST_CHANNELS


class Info(BaseModel):
    codebase_version: str
    fps: float = Field(ge=0.001, le=100_000)
    features: dict[str, Feature]
    data_path: str | None = None
    video_path: str | None = None
    chunks_size: int = Field(default=1000, gt=0)
    storage_format: str | None = None
    robot_type: Any = None
    total_episodes: int | None = None
    total_frames: int | None = None

    @classmethod
    def read(cls, path: Location) -> "Info":
        try:
            info = cls.model_validate_json(read_text(path, limit_mb=LIMIT_MB))
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"]))
            cause = f"{place}: {problem['msg']}" if place else problem["msg"]
            raise BadInput(f"{path}: {cause}.") from error
        if not re.match(r"v?[23](\.|$)", info.codebase_version):
            raise BadInput(
                f"{path}: codebase_version is {info.codebase_version!r}. "
                "Keepset reads LeRobot v2.0, v2.1 and v3.0."
            )
        if info.storage_format not in (None, "lerobot", "parquet"):
            raise BadInput(
                f"{path}: storage_format is {info.storage_format!r}, which is not supported. "
                "Keepset reads LeRobot datasets that are stored as parquet and video files."
            )
        return info

    @property
    def shares_files(self) -> bool:
        return self.codebase_version.lstrip("v").startswith("3")

    def columns(self) -> list[Column]:
        return [
            Column(name=name, role=role_of(name), channels=list(_flatten(feature.names)))
            for name, feature in self.features.items()
            if feature.is_signal and name not in BOOKKEEPING and not is_outcome(name)
        ]


def _flatten(names: Any) -> Iterator[str]:
    if isinstance(names, dict):
        for key, value in names.items():
            yield from [key] if isinstance(value, int) else _flatten(value)
    elif isinstance(names, list):
        for name in names:
            yield from _flatten(name)
    elif names is not None:
        yield str(names)
