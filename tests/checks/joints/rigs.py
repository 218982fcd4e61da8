"""Seeded, sound episodes that have the habits of real rigs."""

from dataclasses import dataclass

import numpy as np

from checks.measurements import Measurements
from tests.checks.joints.robots import camera, log, trace

TICK = 2 * np.pi / 4096
SECONDS = 18
# The arm arrives at each of these times, and waits at the object and at its destination.
STOPS_S = (0, 2, 4.5, 6, 7.5, 9, 11, 12.5, 14, 16, SECONDS)
GRASP_S, RELEASE_S = 6.7, 11.7


@dataclass
class Recording:
    state: np.ndarray
    action: np.ndarray
    rate: int

    def beside(self, other):
        state, action = np.hstack([self.state, other.state]), np.hstack([self.action, other.action])
        return Recording(state, action, self.rate)

    def picked(self, order):
        return Recording(self.state[:, order], self.action[:, order], self.rate)

    def episode(self, names=None, *, commanded=True):
        traces = [trace("state", self.state, names), trace("action", self.action, names)]
        logs = [log(*traces[: 1 + commanded], rate=self.rate)]
        return Measurements(logs=logs, cameras=[camera()])


def clock(rate):
    return np.arange(SECONDS * rate) / rate


def eased(times, knots_s, levels):
    """Moves from each level to the next with the least jerk."""
    leg, part = np.divmod(np.interp(times, knots_s, np.arange(len(knots_s))), 1)
    return np.interp(leg + part**3 * (10 - 15 * part + 6 * part**2), np.arange(len(levels)), levels)


def wobble(rng, times, size):
    return eased(times, np.arange(0, SECONDS + 1, 0.7), rng.normal(0, size, 28))


def followed(command, rate, *, play=0.0, low=-np.inf, high=np.inf):
    """A joint that is a little late, ignores what lies within its play, and has stops."""
    position, path = min(max(command[0], low), high), []
    for asked in [command[0], *command[:-1].tolist()]:
        error = asked - position
        position += (error - max(-play, min(play, error))) * min(1, 12 / rate)
        position = min(max(position, low), high)
        path.append(position)
    return np.array(path)


def ticked(rng, values):
    return np.round(values / TICK + rng.normal(0, rng.choice([0.01, 0.2]), values.shape)) * TICK


def reach(rng, times, home, size):
    """One joint's part in fetching something and coming home, in radians."""
    poses = home + size * rng.uniform(0.2, 1, 6)
    levels = [home, home, *poses[[0, 1, 1, 2, 3, 3, 4]], home, home]
    knots_s = np.add(STOPS_S, [0, *rng.uniform(-0.3, 0.3, 9), 0])
    held = np.interp(times, [1.5, 3, 15, 16.5], [0, 1, 1, 0])
    return eased(times, knots_s, levels) + held * wobble(rng, times, 0.015)


def servo_arm(rng, rate=30, joints=5, *, effort=1.0):
    """Leader and follower, folded at both ends. The leader folds further, and is not let go of."""
    times, state, action = clock(rate), [], []
    for joint in range(joints):
        home, side = rng.uniform(-1.5, 1.5), rng.choice([-1, 1])
        leader = reach(rng, times, 0, effort * rng.uniform(0.6, 1.6))
        stop = -np.inf
        if joint in (1, 2, 3):
            stop = effort * rng.choice([0, 0.05, 0.2, 0.3])
            working = np.interp(times, [2, 4, 14.5, 16], [0, 1, 1, 0])
            leader += 1.3 * stop * working + (1 - working) * wobble(rng, times, stop / 5)
            # The leader has a stop too, or its calibration ends there.
            leader = np.maximum(leader, rng.choice([-1, stop / 2]))
        follower = followed(leader, rate, play=rng.uniform(2, 16) * TICK, low=stop)
        state.append(ticked(rng, home + side * follower))
        action.append(ticked(rng, home + side * leader))
    return Recording(np.array(state).T, np.array(action).T, rate)


def resting_arm(rng, rate=30, joints=6):
    """Its leader is nudged now and then, by less than the follower answers."""
    times, homes = clock(rate), rng.choice([0, 0, -0.96, 1.16], joints)
    action = np.array([home + wobble(rng, times, 3 * TICK) for home in homes])
    state = np.array([followed(each, rate, play=5 * TICK) for each in action])
    return Recording(ticked(rng, state.T), ticked(rng, action.T), rate)


def fine_arm(rng, rate=15):
    """Seven joints with fine, noisy encoders. One is held by a brake until it is sent a step."""
    times = clock(rate)
    action = np.array([reach(rng, times, rng.uniform(-2, 2), rng.normal(0, 1)) for _ in range(7)])
    state = np.array([followed(each, rate) for each in action])
    state += rng.normal(0, 1e-4, state.shape)
    start, stop = sorted(rng.choice(np.arange(3, 16, 2), 2, replace=False) * rate)
    action[3, start:stop], state[3, start + 1 : stop + 1] = action[3, start], state[3, start + 1]
    return Recording(state.T, action.T, rate)


def scripted_arm(rng, rate=20):
    """Goes straight from one waypoint to the next, and each joint waits for the slowest."""
    times, action = clock(rate), []
    for _ in range(6):
        knots_s = np.ravel([(at, at + rng.uniform(0.8, 2)) for at in range(1, 17, 3)])
        action.append(np.interp(times, knots_s, np.repeat(rng.uniform(-1, 1, 7), 2)[1:-1]))
    return Recording(
        np.array([followed(each, rate) for each in action]).T, np.array(action).T, rate
    )


def hand(rng, rate=30):
    """Six fingers that read in thousandths, ten times a second. The thumb has a dead zone."""
    times, fingers = clock(rate), []
    grip = eased(times, [0, 6, 7, 11, 12, SECONDS], [0, 0, 1, 1, 0, 0])
    for _ in range(5):
        asked = 0.9 - 0.6 * grip + wobble(rng, times, 0.02)
        fingers.append((followed(asked, rate, low=rng.uniform(0.3, 0.6)), asked))
    zone = rng.uniform(0.1, 0.22)
    asked = eased(
        times,
        [0, 3, 4, 6, 7, 9, 10, 12, 13, 14, 15],
        [0.6, 0.6, 0, 0, zone, zone, 0.6, 0.6, 0, 0, zone],
    )
    fingers.append((followed(np.maximum(asked - zone, 0) * 0.6 / (0.6 - zone), rate), asked))
    state, action = np.transpose(fingers, (1, 2, 0))
    return Recording(state[np.arange(len(times)) // 3 * 3].round(3), action, rate)


# Openings from 0, which is shut, to 1: at first, on the approach, asked for, allowed by the object,
# on letting go and at last. Then the seconds that a stroke takes.
GRIPS = {
    "plain": (1, 1, 0, 0.4, 1, 1, 0.5),
    "slow": (1, 1, 0, 0.2, 1, 1, 2.5),
    "thick": (1, 1, 0.75, 0.85, 1, 1, 0.5),
    "thin": (0.2, 0.2, 0, 0.02, 0.2, 0.2, 0.5),
    "thin, from half open": (1, 0.25, 0, 0.02, 0.25, 1, 0.5),
    "shut at rest": (0, 0.8, 0, 0.3, 0.8, 0, 0.6),
    "never lets go": (1, 1, 0, 0.3, 0, 0, 0.5),
    "unused": (1, 1, 1, 0, 1, 1, 0.5),
}


def gripper(rng, grip, rate=30, *, late_s=0.0):
    first, approach, asked, allowed, freed, last, stroke_s = GRIPS[grip]
    times = clock(rate) - late_s
    middles_s = np.array([3.8, GRASP_S, RELEASE_S, 14.6])
    knots_s = np.ravel(middles_s[:, None] + [-stroke_s / 2, stroke_s / 2])
    leader = eased(times, knots_s, np.repeat([first, approach, asked, freed, last], 2)[1:-1])
    leader += wobble(rng, clock(rate), 0.004)
    follower = followed(leader, rate, play=0.003, low=0, high=1)
    holding = (times > 5) & (times < (13 if freed else SECONDS))
    follower[holding] = np.maximum(follower[holding], allowed)
    return Recording(ticked(rng, follower[:, None]), ticked(rng, leader[:, None]), rate)
