import numpy as np

from checks.assess import assess
from tests.checks.actions.test_dead import GRASP, gripping


def test_a_gripper_is_not_flagged_for_ignoring_a_dead_command():
    dead = gripping(GRASP, GRASP).with_action(np.s_[290:], 0)
    levels = {each.check: each.level for each in assess(dead.measured()).findings}
    assert (levels["action_dead"], levels["gripper_stuck"]) == ("flag", "note")
