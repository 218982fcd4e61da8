"""Removes the leaps that come from how a rotation is written down, and not from movement."""

import numpy as np

from checks.series import Floats

# One turn in radians, in degrees, and in the ticks of common encoders.
TURNS = (2 * np.pi, 360.0, 1024.0, 4096.0, 16384.0, 65536.0)
NEARLY = 0.85
SLACK = 0.01
NEAR_POLE = 0.3


def continuous(values: Floats) -> Floats:
    """Rows by channels, with no NaN, as they would read if nothing wrapped or flipped."""
    values = values.copy(order="K")
    if len(values) < 2:
        return values
    leaps = np.abs(np.diff(values, axis=0)).max(axis=0)
    # The largest part of a unit quaternion is at least a half, so any flip moves it by 1.
    if not (leaps >= NEARLY).any():
        return values
    for first in range(values.shape[1] - 3):
        _align_quaternion(values[:, first : first + 4])
    for first in range(values.shape[1] - 2):
        _align_rotation_vector(values[:, first : first + 3])
    for channel in values.T:
        _unwrap(channel)
    for first in range(values.shape[1] - 2):
        _cross_pole(values[:, first : first + 3])
    return values


def _align_quaternion(four: Floats) -> None:
    # Three small deltas beside a gripper of exactly ±1 have a length of nearly 1 too.
    has_switch = (np.abs(four) == 1).all(axis=0).any() and np.count_nonzero(four.any(axis=0)) > 1
    if np.abs(np.linalg.norm(four, axis=1) - 1).max() < SLACK and not has_switch:
        flips = (four[1:] * four[:-1]).sum(axis=1) < -NEARLY
        four[1:][np.logical_xor.accumulate(flips)] *= -1


def _align_rotation_vector(three: Floats) -> None:
    """A half turn about an axis is also a half turn about its opposite."""
    angles = np.linalg.norm(three, axis=1, keepdims=True)
    flips = (three[1:] * three[:-1]).sum(axis=1) < -NEARLY * np.pi**2
    if angles.max() > np.pi * (1 + SLACK) or not flips.any():
        return
    opposite = three * (1 - 2 * np.pi / np.maximum(angles, SLACK))
    # An Euler angle that wraps beside two small channels looks much the same, but leaves them be.
    as_flip = (opposite[1:] - three[:-1])[flips]
    as_wrap = (np.diff(three, axis=0)[flips] + np.pi) % (2 * np.pi) - np.pi
    if np.abs(as_flip).sum() < np.abs(as_wrap).sum():
        three[1:] -= np.cumsum((three - opposite)[1:] * flips[:, None], axis=0)


def _unwrap(channel: Floats) -> None:
    low, high, steps = channel.min(), channel.max(), np.diff(channel)
    # A command that switches between -3 and 3 is no angle that passes a half turn.
    if ((channel == low) | (channel == high)).all():
        return
    for turn in TURNS:
        if NEARLY * turn <= high - low <= turn * (1 + SLACK):
            centred = max(-low, high) <= turn * (0.5 + SLACK)
            if centred or (low >= 0 and high <= turn * (1 + SLACK)):
                channel[1:] -= turn * np.cumsum(np.sign(steps) * (np.abs(steps) >= NEARLY * turn))


def _cross_pole(euler: Floats) -> None:
    """As pitch passes a right angle, roll and yaw both swing by up to half a turn."""
    if np.abs(euler[:, 1]).max() > np.pi / 2 + SLACK:
        return
    steps = np.diff(euler[:, ::2], axis=0)
    at_pole = np.abs(np.abs(euler[1:, 1]) - np.pi / 2) < NEAR_POLE
    sizes = np.abs(steps)
    swings = at_pole & (sizes.min(axis=1) > np.pi / 4) & (np.ptp(sizes, axis=1) < NEAR_POLE)
    euler[1:, ::2] -= np.cumsum(steps * swings[:, None], axis=0)
