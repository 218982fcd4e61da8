"""Each check's main threshold: what it measures, and from where a finding is a flag."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from rubrics.check_ids import CheckId


@dataclass(frozen=True)
class Threshold:
    means: str
    measure: Literal["seconds", "value", "ratio"] = "seconds"
    """The finding's interval, the size of its `value`, or that or its inverse if greater."""
    default: float = 0
    """0 where the check flags whatever it is sure of. Otherwise it takes a `threshold` keyword."""
    is_floor: bool = False
    """Whether what lies under it is flagged, and not what reaches it."""

    def is_met(self, size: float, threshold: float) -> bool:
        return size < threshold if self.is_floor else size >= threshold

    def flags_more(self, threshold: float) -> bool:
        """Whether this threshold flags something that the default does not."""
        return threshold > self.default if self.is_floor else threshold < self.default


# A check that is not listed answers yes or no.
THRESHOLDS: Mapping[CheckId, Threshold] = {
    "frame_count": Threshold("seconds by which video and log differ"),
    "timestamp_gap": Threshold("seconds without a sample", "value", 0.25),
    "clock": Threshold("share by which the rate differs from the declared", "value", 0.1),
    "missing_values": Threshold("seconds of missing values"),
    "length_outlier": Threshold("times longer or shorter than usual", "ratio", 1.8),
    "idle": Threshold("seconds in which nothing moves", "value", 5),
    "runs_into_next": Threshold("seconds after the cut"),
    "camera_frozen": Threshold("seconds of a still picture", default=1),
    "camera_black": Threshold("seconds of a blank picture", default=0.5),
    "torn_frame": Threshold("damaged frames in a row", "value"),
    "repeated_frames": Threshold("share of frames that repeat", "value"),
    "out_of_focus": Threshold("pixels that an edge spans", "value"),
    "exposure": Threshold("seconds of poor exposure"),
    "low_resolution": Threshold("pixels of the shorter side", "value", 64, is_floor=True),
    "camera_slip": Threshold("share of its width by which the picture shifts", "value"),
    "camera_lag": Threshold("seconds between picture and log", "value", 0.29),
    "sped_up": Threshold("times too fast", "value", 1.15),
    "joint_frozen": Threshold("seconds that a reading holds", "value", 0.4),
    "gripper_stuck": Threshold("seconds that the gripper holds", "value"),
    "state_jump": Threshold("share of its range by which a channel leaps", "value", 0.05),
    "saturation": Threshold("seconds at the limit"),
    "joint_limit": Threshold("excess over the limit, in the log's units", "value"),
    "ik_failure": Threshold("rows without a solution", "value"),
    "action_dead": Threshold("seconds that the command holds", "value"),
    "action_trails_state": Threshold("seconds by which the action trails", "value"),
    "track_jitter": Threshold("largest step or steady shake, in the track's units", "value"),
    "track_gap": Threshold("seconds for which the track is lost", "value"),
    "track_swap": Threshold("seconds for which the tracks are exchanged", "value"),
    "track_shape": Threshold("times that a bone grows or shrinks", "ratio"),
    "out_of_frame": Threshold("seconds out of the picture"),
    "track_lag": Threshold("seconds between track and picture", "value", 0.2),
    "track_drift": Threshold("radii of the hand by which the object slides", "value", 1),
    "mask_jump": Threshold("times that the area grows or shrinks", "ratio"),
    "pipeline_flag": Threshold("seconds that the pipeline flagged"),
}


def default(check: CheckId) -> float:
    return THRESHOLDS[check].default
