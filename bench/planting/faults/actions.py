"""What goes wrong in the actions, while the robot and its picture carry on."""

import numpy as np

from planting.fault import Draw, Planted, require, seconds
from planting.take import Floats, Take

PLAIN_MOVE_RAD = 0.3
PLAIN_GRIP = 0.3
# A servo's top speed, in turns a second.
SWING = 0.8


def action_copies_state(take: Take, draw: Draw) -> Planted:
    state, action = take.signals["state"], take.signals["action"].copy()
    how = draw.variant("exact", "rounded", "in degrees", "one arm", "in ticks")
    require(len(_working(take)) >= 2)
    channels = _one_arm(take, draw) if how == "one arm" else take.arm + take.gripper
    copy = state[:, channels]
    if how == "rounded":
        copy = copy.round(draw.one_of([3, 4, 5]))
    elif how == "in degrees":
        copy = np.degrees(copy)
    elif how == "in ticks":
        copy = np.floor(copy * 4096 / (2 * np.pi) + 2048)
    action[:, channels] = copy
    return Planted(take.with_signal("action", action), {"how": how})


def action_dead(take: Take, draw: Draw) -> Planted:
    action = take.signals["action"].copy()
    ways = ["one channel", "one arm, a stretch", "everything", "one channel, a stretch", "one arm"]
    how = draw.variant(*ways, "everything, to the end", "gripper" if take.gripper else ways[0])
    joint = draw.one_of(_working(take))
    channels = {
        "one channel": [joint],
        "one arm": _arm_of(take, joint),
        "everything": [*range(action.shape[1])],
        "gripper": take.gripper,
    }[how.partition(",")[0]]
    span = range(take.rows)
    if how == "gripper":
        require(_is_worked(take))
    elif "," in how:
        path = take.signals["state"][:, joint]

        def moves(span: range) -> bool:
            """Once it has had half a second to answer the last command."""
            return bool(np.ptp(path[span][take.rate // 2 :]) > PLAIN_MOVE_RAD)

        span = draw.span(take.rows, draw.samples(2, 6, take.rate), moves)
        span = range(span.start, take.rows) if how.endswith("end") else span
    # A stale velocity would account for a joint that carries on.
    filling = "zero" if take.commands_velocity else draw.one_of(["zero", "stale"])
    action[np.ix_(span, channels)] = 0 if filling == "zero" else action[span.start, channels]
    details = {"how": how, "joint": joint, "filling": filling}
    return Planted(take.with_signal("action", action), details, seconds(span, take.rate))


def action_trails_state(take: Take, draw: Draw) -> Planted:
    state, action = take.signals["state"].copy(), take.signals["action"].copy()
    require(len(_working(take)) >= 2)
    how = draw.variant("shifted", "previous state", "exchanged", "one arm shifted")
    how = "shifted" if how == "exchanged" and take.commands_velocity else how
    details: dict[str, object] = {"how": how}
    channels = _one_arm(take, draw) if how.startswith("one arm") else take.arm + take.gripper
    if how == "exchanged":
        state[:, channels], action[:, channels] = action[:, channels], state[:, channels]
    elif how == "previous state" and take.commands_velocity:
        steps = np.diff(state[:, take.arm], axis=0, prepend=state[:1, take.arm])
        action[:, take.arm] = _late(steps, 1) * take.rate
    elif how == "previous state":
        action[:, channels] = _late(state[:, channels], 1)
    else:
        # Further than a follower lags, or the action would still come first.
        rows = max(draw.samples(0.4, 1.2, take.rate), 2)
        require(rows < take.rows / 5)
        action[:, channels] = _late(action[:, channels], rows)
        details["shift_s"] = rows / take.rate
    return Planted(take.with_signal("state", state).with_signal("action", action), details)


def command_wraps(take: Take, draw: Draw) -> Planted:
    """A leader's zero lies in its way, and the follower goes to the far end at its top speed."""
    require(not take.commands_velocity)
    unit, low, turn = draw.variant(
        ("radians", -np.pi, 2 * np.pi),
        ("ticks", 0, 4096),
        ("degrees", -180, 360),
        ("per cent", -100, 200),
        ("normalised", -1, 2),
    )
    state, action = (take.signals[key].copy() for key in ("state", "action"))
    joint = draw.one_of(_working(take))
    row = draw.span(take.rows - take.rate, 1).start
    require(row >= take.rate)
    # All in turns, from 0 to 1. The joint starts inside them, and its command leaves at this row.
    zero = action[row - 1 : row + 1, joint].mean()
    edge = float(action[0, joint] < zero)
    for values in (state, action):
        values[:, take.arm] = values[:, take.arm] / (2 * np.pi) + 0.5
        values[:, joint] += edge - 0.5 - zero / (2 * np.pi)
    laps = np.floor(action[:, joint])
    require(not laps[:row].any() and laps[row : row + take.rate // 2].all())
    action[:, joint] -= laps
    state[:, joint] -= _at_most(laps, SWING / take.rate)
    for values in (state, action):
        values[:, take.arm] = low + turn * values[:, take.arm]
        values[:, take.arm] = values[:, take.arm].round(0 if unit == "ticks" else 8)
    planted = take.with_signal("state", state).with_signal("action", action)
    interval = seconds(range(row - 1, row + take.rate), take.rate)
    return Planted(planted, {"unit": unit, "joint": joint}, interval)


def _at_most(wanted: Floats, step: float) -> Floats:
    """What follows `wanted` a row later, and no faster than this step a row."""
    followed = np.zeros(len(wanted))
    for row in range(1, len(wanted)):
        gap = wanted[row - 1] - followed[row - 1]
        followed[row] = followed[row - 1] + np.clip(gap, -step, step)
    return followed


def _late(values: Floats, rows: int) -> Floats:
    return values[np.maximum(np.arange(len(values)) - rows, 0)]


def _working(take: Take) -> list[int]:
    reach = np.ptp(take.signals["state"], axis=0)
    return [joint for joint in take.arm if reach[joint] > PLAIN_MOVE_RAD]


def _is_worked(take: Take) -> bool:
    """Whether the hand moves by a good share of its reading."""
    reading = take.signals["state"][take.rate // 2 :, take.gripper]
    return bool(np.ptp(reading, axis=0).max() > PLAIN_GRIP * np.abs(reading).max() > 0)


def _arm_of(take: Take, joint: int) -> list[int]:
    """A rig with a dozen joints or more has two arms."""
    half = len(take.arm) // 2
    arms = [take.arm[:half], take.arm[half:]] if half >= 6 else [take.arm]
    return next(arm for arm in arms if joint in arm)


def _one_arm(take: Take, draw: Draw) -> list[int]:
    arm = _arm_of(take, draw.one_of(_working(take)))
    require(len({*arm} & {*_working(take)}) >= 2)
    return arm
