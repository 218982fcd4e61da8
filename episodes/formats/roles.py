"""What a stream is for, told from its name: formats leave that to convention."""

import re

from episodes.formats.episode import Role

OUTCOME = re.compile(r"reward|success|succeed|fail|termina|truncat|discount|(?<![a-z])done")
ACTION = {"action", "actions"}
STATE = {"state", "states", "qpos", "proprio", "joint", "joints", "gripper", "eef"}
NOT_THE_ROBOT = {"next", "environment", "env", "object", "objects"}


def is_outcome(name: str) -> bool:
    """Whether it tells how the attempt went, which no judge may see."""
    return bool(OUTCOME.search(name.lower()))


def role_of(name: str) -> Role:
    words = set(re.findall("[a-z]+", name.lower()))
    if words & NOT_THE_ROBOT or is_outcome(name):
        return "other"
    if words & ACTION:
        return "action"
    return "state" if words & STATE else "other"
