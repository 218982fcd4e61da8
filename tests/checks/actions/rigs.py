"""Seeded recordings of sound robots, of many builds, rates and units."""

from dataclasses import dataclass, replace

import numpy as np

from checks.findings import Finding
from checks.measurements import Measurements
from checks.rules.actions import FAMILY
from checks.rules.joints.wraps import wrapped_commands
from tests.checks.joints.robots import log, trace

# From radians: a gain, a zero, and the decimals that are kept.
UNITS = [(1, 0, 9), (1, 0, 3), (180 / np.pi, 0, 2), (652, 2048, 0), (100 / np.pi, 0, 9)]
CONTROLS = ["leader", "stiff", "next state", "waypoints", "velocity", "delta", "keys", "pose"]


@dataclass(frozen=True)
class Recording:
    state: np.ndarray
    action: np.ndarray
    rate: int = 20
    names: list | None = None

    def but(self, **changes):
        return replace(self, **changes)

    def with_action(self, where, to):
        action = self.action.copy()
        action[where] = to
        return self.but(action=action)

    def measured(self):
        traces = [
            trace(role, values, self.names or [str(place) for place in range(values.shape[1])])
            for role, values in (("state", self.state), ("action", self.action))
        ]
        return Measurements(logs=[log(*traces, rate=self.rate)])


def outcomes(recording):
    episode = recording.measured() if isinstance(recording, Recording) else recording
    return [each for rule in (*FAMILY.checks.values(), wrapped_commands) for each in rule(episode)]


def flags(recording):
    return [f for f in outcomes(recording) if isinstance(f, Finding) and f.level == "flag"]


def poses(rng, rows, rate, joints, *, eased=True):
    """From pose to pose at uneven times, with pauses."""
    knots = np.cumsum(rng.uniform(0.6, 2.2, 2 * (rows // rate + 2))) - 1
    targets = rng.normal(0, 0.4, (len(knots) // 2, joints)).repeat(2, axis=0)
    progress = np.interp(np.arange(rows) / rate, knots, np.arange(len(knots)))
    leg, part = progress.astype(int), (progress % 1)[:, None]
    return targets[leg] + (targets[leg + 1] - targets[leg]) * eased * part**2 * (3 - 2 * part)


def follow(asked, rate, lag_s=0.12, top_speed=np.inf):
    state, share = asked.copy(), 1 - np.exp(-1 / (rate * lag_s))
    for row in range(1, len(state)):
        step = share * (asked[row - 1] - state[row - 1])
        state[row] = state[row - 1] + step.clip(-top_speed / rate, top_speed / rate)
    return state


def teleoperated(seed=0, *, joints=6, rate=20, seconds=15):
    rng = np.random.default_rng(seed)
    action = poses(rng, seconds * rate, rate, joints)
    action += 0.05 * np.sin(np.arange(len(action))[:, None] / rate + np.arange(joints))
    state = follow(action, rate) + rng.normal(0, 5e-4, action.shape)
    return Recording(state, action, rate, [f"j{place}" for place in range(joints)])


def by_velocity(recording):
    state = recording.state
    return recording.but(action=np.diff(state, axis=0, append=state[-1:]) * recording.rate)


def sound(seed):
    """Any of the ways to command a robot, with an idle arm, sag and a gripper now and then."""
    rng = np.random.default_rng(seed)
    control = CONTROLS[seed % len(CONTROLS)]
    rate, joints = rng.choice([5, 10, 15, 30, 60]), rng.choice([6, 7, 14, 26, 34])
    rows, lag_s = int(rng.uniform(5, 16) * rate), rng.uniform(0.03, 0.3)
    asked = poses(rng, rows, rate, joints, eased=control != "waypoints")
    if control == "keys":
        keys = np.sign(poses(rng, rows, rate, joints, eased=False).round())
        asked = np.cumsum(keys, axis=0) * 0.3 / rate
    if joints > 7 and rng.random() < 0.5:
        asked[:, : joints // 2] = 0
    asked += rng.uniform(-1, 1, joints)
    state = follow(asked, rate, lag_s, rng.uniform(0.3, 2) if control == "waypoints" else np.inf)
    if control == "stiff":
        state = asked - rng.uniform(0.02, 0.1) * np.diff(asked, axis=0, prepend=asked[:1])
    else:
        sag = rng.normal(0, 0.01, joints) * np.sin(np.arange(rows)[:, None] / rate / 3)
        state += sag + rng.normal(0, rng.choice([0, 2e-4, 2e-3]), state.shape)
    gain, zero, decimals = UNITS[0] if control == "stiff" else UNITS[rng.integers(len(UNITS))]
    state = (gain * state + zero).round(decimals)
    steps = np.diff(asked, axis=0, prepend=asked[:1])
    action = {
        "next state": np.vstack([state[1:], state[-1:]]),
        "velocity": steps * rate,
        "delta": gain * steps,
        "keys": steps * rate,
        "pose": steps @ rng.normal(size=(joints, 6)) * [1, 1, 1, 0, 0, 1],
    }.get(control, (gain * asked + zero).round(decimals))
    if control == "pose" or rng.random() < 0.3:
        return Recording(state, action, rate)
    told = (poses(rng, rows, rate, 1, eased=False) > 0).astype(float)
    grip = np.maximum(follow(told, rate, 0.1, rng.uniform(0.7, 4)), rng.uniform(0, 0.6))
    told = told if rng.random() < 0.5 else 1 - 2 * told
    names = [*(f"j{place}" for place in range(joints)), "gripper"]
    return Recording(np.hstack([state, grip]), np.hstack([action, told]), rate, names)
