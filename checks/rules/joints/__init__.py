"""The checks on a robot's state and actions."""

from checks.family import Family
from checks.rules.joints.frozen import joint_frozen
from checks.rules.joints.idle import idle
from checks.rules.joints.jumps import state_jump
from checks.rules.joints.limits import joint_limit
from checks.rules.joints.pipeline import ik_failure, pipeline_flag
from checks.rules.joints.rough import rough_motion
from checks.rules.joints.saturation import saturation
from checks.rules.joints.stuck import gripper_stuck

FAMILY = Family(
    checks={
        "joint_frozen": joint_frozen,
        "gripper_stuck": gripper_stuck,
        "state_jump": state_jump,
        "idle": idle,
        "saturation": saturation,
        "joint_limit": joint_limit,
        "ik_failure": ik_failure,
        "pipeline_flag": pipeline_flag,
    },
    comparisons={"rough_motion": rough_motion},
)
