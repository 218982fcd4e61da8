"""The checks that apply what a rubric or a pipeline declares."""

import numpy as np
import pytest

from checks.measurements import Measurements
from checks.rules.joints.limits import joint_limit
from checks.rules.joints.pipeline import ik_failure, pipeline_flag
from episodes.formats.episode import PipelineFlag
from tests.checks.joints.robots import ROWS, arm, found, log, path, ramp, robot, trace

ELBOW = robot(ramp((0, 0), (10, 2), (20, 0)), names=["Elbow.pos"])


@pytest.mark.parametrize("key", ["elbow", "ELBOW.pos", "State:elbow"])
def test_a_limit_finds_its_channel(key):
    (finding,) = joint_limit(ELBOW, limits={key: (-1, 1.5)})
    assert (finding.start_s, finding.end_s, finding.value) == (7.55, 12.5, 0.5)


def test_a_limit_for_one_signal_takes_precedence():
    assert list(joint_limit(ELBOW, limits={"elbow": (0, 1), "state:elbow": (0, 2)})) == []


@pytest.mark.parametrize(("limits", "applies"), [({}, False), ({"knee": (0, 1)}, True)])
def test_limits_that_match_nothing_block_a_gate_but_no_limits_do_not(limits, applies):
    assert [each.applies for each in joint_limit(ELBOW, limits=limits)] == [applies]


def test_a_position_limit_does_not_bound_a_velocity_of_the_same_name():
    episode = robot(arm(), np.gradient(path(), axis=0) * 200)
    assert list(joint_limit(episode, limits={"j0": (-1.1, 1.1)})) == []


def test_each_run_of_ik_failures_is_flagged():
    failed = np.zeros((ROWS, 1))
    failed[20:30], failed[50], failed[100] = 1, np.nan, 1
    episode = Measurements(logs=[log(trace("ik_failure", failed))])
    assert found(ik_failure(episode)) == [("flag", 1, 1.5), ("flag", 5, 5.05)]
    assert [each.applies for each in ik_failure(ELBOW)] == [False]


def test_a_pipeline_flag_keeps_its_label_and_place():
    flag = PipelineFlag(start_s=1, end_s=1.5, label="low confidence", stream="hand")
    (finding,) = pipeline_flag(Measurements(flags=[flag]))
    assert (finding.stream, finding.start_s, finding.end_s) == ("hand", 1, 1.5)
    assert "low confidence" in finding.message
