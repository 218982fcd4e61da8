import numpy as np
import pytest

from checks.measurements import Failure, Logbook, Measurements
from checks.rules.joints import FAMILY
from checks.rules.joints.frozen import joint_frozen
from checks.rules.joints.saturation import saturation
from tests.checks.joints.robots import RATE, ROWS, arm, camera, found, log, path, robot, trace

ACTIONS = {
    "positions": path(),
    "velocities": np.gradient(path(), axis=0) * RATE,
    "absent": None,
}
UNITS = {"radians": np.array, "degrees": np.degrees, "ticks": lambda x: np.round(x * 652) + 2048}


def held(start, stop, joints=(2,)):
    state = arm()
    state[start:stop, joints] = state[start, joints]
    return state


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize("unit", UNITS)
def test_a_sound_arm_has_no_findings(unit, action):
    episode = robot(UNITS[unit](arm()), ACTIONS[action])
    assert [each for check in FAMILY.checks.values() for each in found(check(episode))] == []


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize("unit", UNITS)
def test_a_reading_that_holds_is_placed_in_any_unit_with_any_action(unit, action):
    episode = robot(UNITS[unit](held(140, 170)), ACTIONS[action])
    assert found(joint_frozen(episode)) == [("flag", 7.0, 8.5)]


def test_a_joint_that_never_answers_its_command_is_frozen_throughout():
    (finding,) = joint_frozen(robot(held(0, ROWS), path()))
    assert (finding.start_s, finding.end_s, finding.value) == (0, 20, 20)
    assert "j2" in finding.message


def test_noise_does_not_hide_a_frozen_reading():
    state = held(100, 160) + np.random.default_rng(1).normal(0, 1e-4, (ROWS, 6))
    assert found(joint_frozen(robot(state, path()))) == [("flag", 5.0, 8.0)]


def test_a_command_on_another_clock_is_matched_by_name():
    names = [f"j{index}" for index in range(6)]
    action = log(trace("action", path()[::4, ::-1], names[::-1]), rate=RATE / 4, name="commands")
    episode = Measurements(logs=[log(trace("state", held(0, ROWS))), action])
    assert found(joint_frozen(episode)) == [("flag", 0, 20)]


def test_a_joint_that_rests_with_its_command_is_sound():
    state, action = arm(), path()
    state[:, 2] = action[:, 2] = 0.4
    assert found(joint_frozen(robot(state, action))) == []


@pytest.mark.parametrize(("change", "expected"), [(3.0, [("flag", 0, 20)]), (0.1, [])])
def test_a_log_that_never_changes_is_frozen_only_if_the_picture_moves(change, expected):
    episode = robot(held(0, ROWS, range(6)), change=np.full(ROWS, change))
    assert found(joint_frozen(episode)) == expected


def test_a_hole_is_not_a_freeze():
    state = arm()
    state[100:160] = np.nan
    assert found(joint_frozen(robot(state, path()))) == []


def test_a_joint_clipped_at_a_limit_is_saturated_and_not_frozen():
    state = arm()
    state[:, 0] = np.minimum(state[:, 0], 0.8)
    episode = robot(state, path())
    spans = found(saturation(episode))
    assert {level for level, _, _ in spans} == {"flag"}
    assert sum(end - start for _, start, end in spans) * RATE == pytest.approx(
        (state[:, 0] == 0.8).sum()
    )
    assert found(joint_frozen(episode)) == []


def test_a_clipped_command_is_saturated():
    findings = list(saturation(robot(arm(), np.clip(path(), -0.7, 2))))
    assert {(finding.stream, finding.level) for finding in findings} == {("action", "flag")}


def test_a_joint_that_eases_to_rest_at_its_furthest_is_not_saturated():
    state = path()
    state[:, 0] = 1 + np.sin(np.clip(np.abs(np.arange(ROWS) - 200) - 40, 0, 60) / 120 * np.pi) ** 3
    assert found(saturation(robot(state))) == []


def test_a_lost_log_blocks_a_gate_where_plain_video_does_not():
    lost = Logbook(name="log", failure=Failure(missing=True, why="Gone."))
    episodes = Measurements(logs=[lost]), Measurements(cameras=[camera()])
    assert [each.applies for episode in episodes for each in joint_frozen(episode)] == [True, False]


def test_a_lower_threshold_finds_a_shorter_hold():
    episode = robot(held(140, 145), path())
    assert found(joint_frozen(episode)) == []
    assert found(joint_frozen(episode, threshold=0.2)) == [("flag", 7.0, 7.25)]
