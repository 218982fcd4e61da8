"""No habit of a sound rig is a flag, and none hides a fault."""

import numpy as np
import pytest

from checks.rules.joints import FAMILY
from tests.checks.joints import rigs
from tests.checks.joints.rigs import TICK, Recording
from tests.checks.joints.robots import found

SEEDS = range(6)
CHECKS = ("joint_frozen", "gripper_stuck", "saturation")
UNITS = [np.array, np.degrees, lambda x: np.round(x / TICK) + 2048, lambda x: x * 100 / 3.2]


def any_grip(rng, rate=30):
    return rigs.gripper(rng, rng.choice(list(rigs.GRIPS)), rate)


RIGS = {
    "folding servo arm": lambda rng: rigs.servo_arm(rng).beside(any_grip(rng)),
    "small movements": lambda rng: rigs.servo_arm(rng, effort=0.15),
    "one arm of two rests": lambda rng: (
        rigs.resting_arm(rng, 50)
        .beside(rigs.gripper(rng, "unused", 50))
        .beside(rigs.servo_arm(rng, 50, 6))
        .beside(any_grip(rng, 50))
    ),
    "fine encoders": rigs.fine_arm,
    "scripted": rigs.scripted_arm,
    "unnamed fingers": lambda rng: rigs.servo_arm(rng).beside(rigs.hand(rng)),
}


def flags(episode):
    return [
        (check, start_s, end_s)
        for check in CHECKS
        for level, start_s, end_s in found(FAMILY.checks[check](episode))
        if level == "flag"
    ]


def sound(rig, seed):
    recording, unit = RIGS[rig](np.random.default_rng(seed)), UNITS[seed % len(UNITS)]
    return Recording(unit(recording.state), unit(recording.action), recording.rate)


@pytest.mark.parametrize("rig", RIGS)
def test_a_sound_rig_is_not_flagged(rig):
    assert [(seed, *flag) for seed in SEEDS for flag in flags(sound(rig, seed).episode())] == []


def test_a_folding_arm_with_no_commands_is_not_flagged():
    episodes = [sound("folding servo arm", seed).episode(commanded=False) for seed in SEEDS]
    assert [flag for episode in episodes for flag in flags(episode)] == []


def test_a_thumb_in_its_dead_zone_is_not_flagged():
    names = [f"gripper_{finger}" for finger in range(6)]
    episodes = [rigs.hand(np.random.default_rng(seed)).episode(names) for seed in SEEDS]
    assert [flag for episode in episodes for flag in flags(episode)] == []


@pytest.mark.parametrize(
    ("start_s", "end_s"),
    [(0, 18), (0, 8), (3.5, 18), (13, 16.5)],
    ids=["throughout", "at its stop", "to the end", "on the way home"],
)
def test_a_folding_joint_that_freezes_is_flagged(start_s, end_s):
    for seed in SEEDS:
        arm = sound("folding servo arm", seed)
        start, stop = int(start_s * arm.rate), int(end_s * arm.rate)
        arm.state[start:stop, 2] = arm.state[start, 2]
        assert "joint_frozen" in [check for check, *_ in flags(arm.episode())], seed


def test_a_servo_that_meets_a_stop_in_mid_task_is_saturated():
    for seed in SEEDS:
        arm = rigs.servo_arm(np.random.default_rng(seed))
        away = arm.state[:, 0] - arm.state[0, 0]
        arm.state[:, 0] -= away - np.clip(away, *np.abs(away).max() * np.array([-0.5, 0.5]))
        assert {check for check, *_ in flags(arm.episode())} == {"saturation"}, seed


@pytest.mark.parametrize(("past", "level"), [(0.35, "note"), (1.2, "flag")])
def test_a_last_hold_at_an_unknown_stop_is_a_flag_only_if_the_command_goes_far(past, level):
    arm = rigs.servo_arm(np.random.default_rng(0))
    asked = np.interp(rigs.clock(arm.rate), [2, 12, 16], [0, 1.5, 1.5 + past])
    arm.action[:, 0] = asked
    arm.state[:, 0] = np.round(rigs.followed(asked, arm.rate, high=1.5) / TICK) * TICK
    assert [each[0] for each in found(FAMILY.checks["joint_frozen"](arm.episode()))] == [level]
