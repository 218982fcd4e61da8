"""Checks on hand and object tracks, and on masks."""

from checks.family import Family
from checks.rules.tracks.drift import track_drift
from checks.rules.tracks.edges import out_of_frame
from checks.rules.tracks.gaps import track_gap
from checks.rules.tracks.jitter import track_jitter
from checks.rules.tracks.lag import offsets, track_lag
from checks.rules.tracks.masks import mask_jump
from checks.rules.tracks.shape import track_shape
from checks.rules.tracks.swaps import track_swap

__all__ = ["FAMILY", "offsets"]

FAMILY = Family(
    checks={
        "track_jitter": track_jitter,
        "track_gap": track_gap,
        "track_swap": track_swap,
        "track_shape": track_shape,
        "out_of_frame": out_of_frame,
        "track_lag": track_lag,
        "track_drift": track_drift,
        "mask_jump": mask_jump,
    }
)
