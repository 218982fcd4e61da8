"""Checks that streams agree with each other about time, and about which arm is which."""

from checks.family import Family
from checks.rules.sync.lag import camera_lag, offsets
from checks.rules.sync.pace import numbers, sped_up, sped_up_beside_others
from checks.rules.sync.wrists import cameras_swapped

__all__ = ["FAMILY", "offsets"]

FAMILY = Family(
    checks={"camera_lag": camera_lag, "cameras_swapped": cameras_swapped, "sped_up": sped_up},
    numbers=numbers,
    comparisons={"sped_up": sped_up_beside_others},
)
