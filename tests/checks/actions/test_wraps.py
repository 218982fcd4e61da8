import numpy as np
import pytest

from checks.findings import Finding
from checks.rules.joints.jumps import state_jump
from tests.checks.actions.rigs import flags, follow, teleoperated

ARM = teleoperated()
# In turns. It crosses the encoder's zero at 5 s.
LEADER = 0.901 + np.arange(300) / 1000
RANGES = [(-np.pi, 2 * np.pi), (0, 2 * np.pi), (-180, 360), (-90, 360), (0, 4096)]
RANGES += [(-1, 2), (0, 1), (-100, 200), (0, 100)]


def with_joint(read, asked):
    state = np.column_stack([ARM.state[:, 1:], read])
    return ARM.but(state=state, action=np.column_stack([ARM.action[:, 1:], asked]))


def swung(asked):
    return follow(asked, 20, top_speed=0.8)


@pytest.mark.parametrize(("low", "turn"), RANGES)
@pytest.mark.parametrize("way", [1, -1])
def test_a_wrap_that_swings_the_joint_is_a_jump(low, turn, way):
    asked = way * LEADER % 1
    episode = with_joint(low + turn * swung(asked), low + turn * asked).measured()
    [flag] = [each for each in state_jump(episode) if isinstance(each, Finding)]
    assert (flag.level, flag.stream, flag.channels) == ("flag", "action", ("j5",))
    assert flag.start_s == pytest.approx(5, abs=0.11)
    assert 5.5 < flag.end_s < 6.5


def test_the_reading_may_be_in_another_unit():
    asked = LEADER % 1
    assert [f.check for f in flags(with_joint(6.28 * swung(asked), 4096 * asked))] == ["state_jump"]


@pytest.mark.parametrize(("low", "turn"), RANGES)
@pytest.mark.parametrize("reading_wraps", [True, False])
def test_a_joint_that_carries_on_past_the_wrap_is_sound(low, turn, reading_wraps):
    read = follow(LEADER, 20)
    read = read % 1 if reading_wraps else read
    assert flags(with_joint(low + turn * read, low + turn * (LEADER % 1))) == []


def test_a_step_from_end_to_end_is_a_command():
    asked = (LEADER > 1) * 1.0
    assert flags(with_joint(200 * swung(asked) - 100, 200 * asked - 100)) == []
