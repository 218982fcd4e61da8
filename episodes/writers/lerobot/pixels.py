"""A picture's pixels in the units of LeRobot's statistics: colour from 0 to 1, or distance."""

from dataclasses import dataclass
from typing import Any

import av

from episodes.formats.parquet import Floats

SAMPLED_SIDE = 32
LARGEST_CODE = 4095


@dataclass(frozen=True)
class DepthScale:
    """How a depth feature's values map to distance. The defaults are LeRobot's."""

    unit: str
    least_m: float
    most_m: float
    shift_m: float
    is_logarithmic: bool

    @classmethod
    def of(cls, feature: dict[str, Any]) -> "DepthScale | None":
        """None unless the feature is marked as depth. LeRobot does not go by its name."""
        info = (feature.get("video_info") or {}) | (feature.get("info") or {})
        if not (info.get("is_depth_map") or info.get("video.is_depth_map")):
            return None
        given = {key: value for key, value in info.items() if value is not None}
        return cls(
            given.get("depth_unit", "mm"),
            given.get("video.depth_min", 0.01),
            given.get("video.depth_max", 10.0),
            given.get("video.shift", 3.5),
            given.get("video.use_log", True),
        )

    def distances(self, codes: Floats) -> Floats:
        share = codes / LARGEST_CODE
        if self.is_logarithmic:
            near, far = self.least_m + self.shift_m, self.most_m + self.shift_m
            metres = near * (far / near) ** share - self.shift_m
        else:
            metres = self.least_m + share * (self.most_m - self.least_m)
        return metres if self.unit == "m" else metres * 1000


def sampled_pixels(picture: av.VideoFrame, feature: dict[str, Any]) -> Floats:
    """A row for each sampled pixel, and a column for each channel."""
    step = max(min(picture.width, picture.height) // SAMPLED_SIDE, 1)
    scale, [first, *others] = DepthScale.of(feature), picture.format.components
    # Older datasets mark depth that was drawn in colour, and give it the statistics of colour.
    if scale is None or (others and first.bits <= 8):
        return picture.to_ndarray(format="rgb24")[::step, ::step].reshape(-1, 3) / 255
    is_video = feature.get("dtype") == "video"
    levels = picture.to_ndarray(format="gray12le") if is_video else picture.to_ndarray()
    values = levels[::step, ::step].reshape(-1, 1).astype(float)
    return scale.distances(values) if is_video else values
