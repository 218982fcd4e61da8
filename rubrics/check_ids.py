"""The names by which rubrics refer to checks."""

from typing import Literal

CheckId = Literal[
    "missing_stream",
    "unreadable",
    "frame_count",
    "index_mismatch",
    "timestamp_gap",
    "clock",
    "missing_values",
    "instruction_missing",
    "camera_frozen",
    "camera_black",
]
