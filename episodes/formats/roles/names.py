"""What a name says of a stream or a channel: formats leave that to convention."""

import re

from episodes.formats.episode import Mount, Role, Side

OUTCOME = re.compile(r"reward|success|succeed|fail|termina|truncat|discount|(?<![a-z])done")
ACTION = {"action", "actions", "command", "commands", "cmd"}
# These mark a command only beside a word for the robot: a target alone may be a thing on the table.
WANTED = {"target", "goal", "desired", "setpoint", "leader", "master", "teleop", "reference"}
STATE = {"state", "states", "qpos", "proprio", "joint", "joints", "gripper", "eef", "ee", "tcp"}
NOT_THE_ROBOT = {"next", "environment", "env", "object", "objects"}
# GR00T keeps ids of texts in columns such as `annotation.human.action.task_description`.
ANNOTATION = {"annotation", "annotations"}
NOT_A_POSITION = {
    *("vel", "qvel", "velocity", "velocities", "speed", "twist", "acc", "acceleration"),
    *("effort", "efforts", "torque", "torques", "force", "wrench", "temperature", "sin", "cos"),
}
IK_FAILED = {"fail", "failed", "failure", "failures", "unreachable", "infeasible", "invalid"}
IK_SOLVED = {"success", "succeeded", "ok", "valid", "solved", "converged"}
GRIPPER = {"gripper", "grippers", "grip", "hand"}
DIGITS = {"jaw", "claw", "finger", "fingers", "thumb", "pinky"}
FINGERS = {"index", "middle", "ring", "little"}
POINT = {"x", "y", "z", "xyz", "pose", "quat", "orientation", "keypoints", "landmarks", "track"}
TURN = {"rx", "ry", "rz", "qx", "qy", "qz", "qw", "roll", "pitch", "yaw", "rot", "rotation"}
INSTRUCTION = {
    *("task", "instruction", "prompt", "lang", "language", "language_raw"),
    *("language_instruction", "task_description"),
}
# `top`, `front` and `high` are left out: real rigs give those names to cameras that move.
MOUNTS: dict[Mount, set[str]] = {
    "wrist": {"wrist", "hand", "gripper", "eef", "ee", "handeye"},
    "head": {"head", "ego", "egocentric", "eye", "neck"},
    "fixed": {
        *("fixed", "static", "exterior", "external", "ext", "third", "scene", "table"),
        *("overhead", "agentview", "frontview", "sideview", "birdview"),
    },
}


def words_of(name: str) -> set[str]:
    """A name's words, which are the same for `kLeftHandThumb0` and `left_hand/thumb_0`."""
    return {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def is_outcome(name: str) -> bool:
    """Whether it tells how the attempt went, which no judge may see."""
    return bool(OUTCOME.search(name.lower())) and not is_ik_status(name)


def is_instruction(name: str) -> bool:
    return name.lower() in INSTRUCTION


def is_ik_status(name: str) -> bool:
    words = words_of(name)
    return "ik" in words and bool(words & (IK_FAILED | IK_SOLVED))


def is_ik_success(name: str) -> bool:
    return is_ik_status(name) and not words_of(name) & IK_FAILED


def role_of(name: str) -> Role:
    words = words_of(name)
    if is_ik_status(name):
        return "ik_failure"
    if words & (NOT_THE_ROBOT | ANNOTATION) or is_outcome(name):
        return "other"
    if words & ACTION or (words & WANTED and words & STATE):
        return "action"
    if words & NOT_A_POSITION:
        return "other"
    return "state" if words & STATE or is_gripper(name) else "other"


def is_gripper(name: str) -> bool:
    """Whether it opens and closes a hand, rather than saying where that hand is."""
    words = words_of(name)
    of_a_hand = side_of(name) or words & {"hand", "proximal", "distal", "mcp", "pip"}
    if words & DIGITS or (words & FINGERS and of_a_hand and "arm" not in words):
        return not words & POINT
    return bool(words & GRIPPER) and not is_placement(name) and not words & {"wrist", "arm"}


def is_placement(name: str) -> bool:
    return bool(words_of(name) & {*POINT, *TURN, "cartesian"})


def side_of(name: str) -> Side | None:
    words = words_of(name)
    left, right = bool(words & {"left", "l"}), bool(words & {"right", "r"})
    return None if left == right else "left" if left else "right"


def mount_of(name: str) -> Mount | None:
    words = words_of(name)
    if {"eye", "to", "hand"} <= words:
        return "fixed"
    return next((mount for mount, signs in MOUNTS.items() if words & signs), None)
