import numpy as np

from checks.assess import assess, checks_for
from rubrics.measuring import CheckSettings
from tests.checks.actions.test_dead import GRASP, gripping


def test_a_gripper_is_not_flagged_for_ignoring_a_dead_command():
    dead = gripping(GRASP, GRASP).with_action(np.s_[290:], 0)
    levels = {each.check: each.level for each in assess(dead.measured()).findings}
    assert (levels["action_dead"], levels["gripper_stuck"]) == ("flag", "note")


def test_a_silenced_check_casts_no_doubt():
    dead = gripping(GRASP, GRASP).with_action(np.s_[290:], 0)
    settings = CheckSettings(tuning=[{"check": "action_dead", "level": "silent"}])
    levels = {
        one.check: one.level for one in assess(dead.measured(), checks_for(settings)).findings
    }
    assert levels["gripper_stuck"] == "flag"
    assert not settings.only_filters
