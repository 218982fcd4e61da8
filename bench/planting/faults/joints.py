"""What goes wrong in a robot's log while the robot, and its picture, carry on."""

import numpy as np

from planting.fault import Draw, Planted, require, seconds
from planting.take import Take

PLAIN_MOVE_RAD = 0.12


def missing_values(take: Take, draw: Draw) -> Planted:
    signal = draw.one_of(["state", "action"])
    values = take.signals[signal].copy()
    span = draw.span(take.rows, draw.one_of([1, draw.samples(0.1, 2, take.rate)]))
    one = [draw.one_of(take.arm)]
    hole, channels = draw.variant((np.nan, one), (np.nan, take.arm), (draw.sign() * np.inf, one))
    values[np.ix_(span, channels)] = hole
    details = {"signal": signal, "channels": channels, "value": str(hole)}
    return Planted(take.with_signal(signal, values), details, seconds(span, take.rate))


def joint_frozen(take: Take, draw: Draw) -> Planted:
    state = take.signals["state"].copy()
    joint = draw.one_of(_working(take))

    def moves(span: range) -> bool:
        path = state[span, joint]
        stride = take.rate // 3
        under_way = np.abs(path[stride:] - path[:-stride]) > 0.01
        return bool(np.ptp(path) > PLAIN_MOVE_RAD and under_way.mean() > 0.7)

    span = draw.span(take.rows, draw.samples(1.2, 4, take.rate), moves)
    how = draw.variant("one joint", "whole arm", "one joint, to the end")
    channels = take.arm if how == "whole arm" else [joint]
    span = range(span.start, take.rows) if how.endswith("end") else span
    state[np.ix_(span, channels)] = state[span.start, channels]
    details = {"how": how, "joint": joint}
    return Planted(take.with_signal("state", state), details, seconds(span, take.rate))


def gripper_stuck(take: Take, draw: Draw) -> Planted:
    """The reading ignores a command that the real gripper obeyed, so no object was in its way."""
    state = take.signals["state"].copy()
    reading, command = (take.signals[key][:, take.gripper].mean(1) for key in ("state", "action"))

    def ignores(span: range) -> bool:
        obeyed = np.abs(reading[span] - reading[span.start]) > 0.25
        told = np.abs(command[span] - command[span.start]) > 0.25
        return bool((obeyed & told).sum() >= 1.2 * take.rate)

    span = draw.span(take.rows, draw.samples(2, 5, take.rate), ignores)
    span = draw.variant(span, range(span.start, take.rows), range(take.rows))
    require(ignores(span))
    state[np.ix_(span, take.gripper)] = state[span.start, take.gripper]
    details = {"held_at": round(reading[span.start], 2)}
    return Planted(take.with_signal("state", state), details, seconds(span, take.rate))


def state_jump(take: Take, draw: Draw) -> Planted:
    state = take.signals["state"].copy()
    working = _working(take)
    how = draw.variant("step", "spike", "step in every joint", "step and return")
    channels = working if how == "step in every joint" else [draw.one_of(working)]
    require(bool(channels))
    usual = np.percentile(np.abs(np.diff(state[:, channels], axis=0)), 95, axis=0)
    leap = draw.sign() * np.maximum(usual * draw.between(7, 20), draw.between(0.15, 0.4))
    span = draw.span(take.rows, draw.samples(0.5, 2, take.rate) if "return" in how else 1)
    stop = span.stop if how in ("spike", "step and return") else take.rows
    state[span.start : stop, channels] += leap
    details = {"how": how, "channels": channels, "leap_rad": round(np.abs(leap).max(), 2)}
    interval = seconds(range(span.start - 1, span.stop), take.rate)
    return Planted(take.with_signal("state", state), details, interval)


def saturation(take: Take, draw: Draw) -> Planted:
    """A channel meets a rail on its way, lies flat on it, and comes off it again."""
    signal = draw.variant("state", "action")
    values = take.signals[signal].copy()
    channel, side, share = draw.one_of(_working(take)), draw.sign(), draw.between(0.2, 0.4)
    path = side * values[:, channel]
    rail = path.max() - share * np.ptp(path)
    over = np.flatnonzero(path > rail)
    require(take.rate <= len(over) <= take.rows / 2 and over[0] > 0 and over[-1] < take.rows - 1)
    values[over, channel] = side * rail
    details = {"signal": signal, "channel": channel, "share_cut": share, "rows": len(over)}
    interval = seconds(range(over[0], over[-1] + 1), take.rate)
    return Planted(take.with_signal(signal, values), details, interval)


def _working(take: Take) -> list[int]:
    reach = np.ptp(take.signals["state"], axis=0)
    return [joint for joint in take.arm if reach[joint] > 2 * PLAIN_MOVE_RAD]
