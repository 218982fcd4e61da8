"""One pick-and-place attempt, seen from the side. Lengths are pixels, and y points down."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

FPS, FRAMES = 10, 40
TIMES = np.arange(FRAMES) / FPS
JOINTS = ("shoulder", "elbow", "wrist", "gripper")

TABLE_Y = 204
SHOULDER = np.array([46.0, 150.0])
UPPER_ARM, FOREARM, HAND = 118, 112, 38
WIDEST_GRIP = 34
BIN_WIDTH, BIN_HEIGHT, BIN_WALL = 58, 36, 3

GRAVITY = 900
FOLLOWER_LAG_S = 0.1
SENSOR_NOISE = 0.002
# Typical seconds spent to wait, reach, descend, close, lift, carry, open and withdraw.
PHASES = np.array([0.1, 0.6, 0.4, 0.3, 0.45, 0.95, 0.3, 0.7])


class Outcome(Enum):
    PLACED = auto()
    PINCHED = auto()  # Held by a corner, but placed.
    MISSED = auto()
    DROPPED = auto()
    RIM_IN = auto()  # Slips onto the bin's rim, and tips in.
    RIM_OUT = auto()


@dataclass(frozen=True)
class Attempt:
    """Arrays have a row per frame. Joints are in radians; the gripper is 0 shut and 1 open."""

    action: Floats
    state: Floats
    pose: Floats  # The true joints, which `state` reads with noise.
    block: Floats
    block_size: float
    bin_x: float
    mishap_s: tuple[float, float] | None


def attempt(outcome: Outcome, rng: np.random.Generator) -> Attempt:
    size, bin_x = rng.uniform(16, 22), rng.uniform(236, 258)
    rest = np.array([rng.uniform(122, 158), TABLE_Y - size / 2])
    aim = rest + _aiming_error(outcome, size, rng)
    knots, waypoints = _script(aim, bin_x, rng)
    _, _, _, closing, closed, lifted, carried, _, _ = knots + FOLLOWER_LAG_S

    def hand(t: float | Floats) -> Floats:
        return _ease(np.asarray(t) - FOLLOWER_LAG_S, knots, waypoints)

    def passes(x: float) -> float:
        carry = np.linspace(lifted, carried, 50)
        return float(np.interp(x, hand(carry)[:, 0], carry))

    followed = hand(TIMES)
    block = np.tile(rest, (FRAMES, 1))
    mishap_s: tuple[float, float] | None = (closing, lifted)
    if outcome is not Outcome.MISSED:
        rim_x = bin_x - BIN_WIDTH / 2
        if outcome is Outcome.DROPPED:
            freed = rng.uniform(lifted - 0.15, passes(rim_x - size - 6))
        elif outcome in (Outcome.RIM_IN, Outcome.RIM_OUT):
            freed = passes(rim_x)
        else:
            freed = carried + 0.15
        offset = rest - aim
        block[closed <= TIMES] = followed[closed <= TIMES, :2] + offset
        start = hand(freed)[:2] + offset
        landed = _fall(block, freed, [start, *_bounces(outcome, start[0], rim_x, size)])
        mishap_s = None if freed > carried else (freed, landed)

        # The fingers stall on the block while the command goes on to shut them.
        width = size * (0.45 if outcome is Outcome.PINCHED else 1) / WIDEST_GRIP
        held = freed > TIMES
        followed[held, 2] = np.maximum(followed[held, 2], width)

    pose = _joints(followed)
    return Attempt(
        action=_joints(_ease(TIMES, knots, waypoints)),
        state=pose + rng.normal(0, SENSOR_NOISE, pose.shape),
        pose=pose,
        block=block,
        block_size=size,
        bin_x=bin_x,
        mishap_s=mishap_s,
    )


def elbow_and_wrist(pose: Floats) -> tuple[Floats, Floats]:
    upper, fore = pose[0], pose[0] + pose[1]
    elbow = SHOULDER + UPPER_ARM * np.array([np.cos(upper), np.sin(upper)])
    return elbow, elbow + FOREARM * np.array([np.cos(fore), np.sin(fore)])


def _aiming_error(outcome: Outcome, size: float, rng: np.random.Generator) -> Floats:
    """Where the fingertips close, from the block's centre."""
    if outcome is Outcome.MISSED:
        too_high = [rng.uniform(-8, 8), -size / 2 - rng.uniform(2, 7)]
        beside = [rng.choice([-1, 1]) * (size / 2 + rng.uniform(22, 26)), 4]
        return np.array(too_high if rng.random() < 0.6 else beside)
    return np.array([rng.uniform(-1, 1), 3 - size / 2 if outcome is Outcome.PINCHED else 4])


def _script(aim: Floats, bin_x: float, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The operator's times and (x, y, gripper) waypoints. They carry on, whatever goes wrong."""
    durations = PHASES * rng.uniform(0.8, 1.2, len(PHASES))
    knots = np.cumsum([0, *durations]) * rng.uniform(3.6, 3.85) / durations.sum()
    (x, y), height = aim, rng.uniform(122, 142)
    home = (rng.uniform(145, 190), rng.uniform(98, 116), 1)
    over_bin = (bin_x + rng.uniform(-5, 5), height + rng.uniform(4, 12))
    away = (rng.uniform(175, 210), rng.uniform(98, 116), 1)
    fetch = [(x, height + 10, 1), (x, y, 1), (x, y, 0), (x + 4, height, 0)]
    return knots, np.array([home, home, *fetch, (*over_bin, 0), (*over_bin, 1), away])


def _ease(t: Floats, knots: Floats, waypoints: Floats) -> Floats:
    progress = np.interp(t, knots, np.arange(len(knots)))
    leg = np.minimum(progress.astype(int), len(knots) - 2)
    u = (progress - leg)[..., None]
    return np.asarray(waypoints[leg] + (waypoints[leg + 1] - waypoints[leg]) * u * u * (3 - 2 * u))


def _bounces(outcome: Outcome, x: float, rim_x: float, size: float) -> list[Floats]:
    """Where the centre of a block let go at x touches down, in order."""
    table = TABLE_Y - size / 2
    rim = (rim_x, table - BIN_HEIGHT)
    points = {
        Outcome.DROPPED: [(x + 3, table)],
        Outcome.RIM_IN: [rim, (rim_x + size, table - BIN_WALL)],
        Outcome.RIM_OUT: [rim, (rim_x - size, table)],
    }.get(outcome, [(x, table - BIN_WALL)])
    return list(np.array(points))


def _fall(block: Floats, t: float, path: list[Floats]) -> float:
    """Write a fall that begins at time t into `block`, and return the time when it ends."""
    start, *stops = path
    for stop in stops:
        duration = np.sqrt(2 * max(stop[1] - start[1], 1) / GRAVITY)
        u = np.minimum((TIMES[t <= TIMES] - t) / duration, 1)
        block[t <= TIMES] = start + (stop - start) * np.column_stack([u, u * u])
        start, t = stop, t + duration
    return t


def _joints(hand: Floats) -> Floats:
    """Inverse kinematics, with the elbow up and the fingers pointing down."""
    x, y = (hand[:, :2] - [0, HAND] - SHOULDER).T
    elbow = np.arccos((x * x + y * y - UPPER_ARM**2 - FOREARM**2) / (2 * UPPER_ARM * FOREARM))
    bend = np.arctan2(FOREARM * np.sin(elbow), UPPER_ARM + FOREARM * np.cos(elbow))
    shoulder = np.arctan2(y, x) - bend
    return np.column_stack([shoulder, elbow, np.pi / 2 - shoulder - elbow, hand[:, 2]])
