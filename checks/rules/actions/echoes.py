"""What other checks say of a robot only because its recorded actions are wrong."""

from checks.findings import Finding
from rubrics.check_ids import CASTING_DOUBT

TRUSTING = ("joint_frozen", "gripper_stuck", "saturation")
"""These take the action for the command that was sent."""


def without_echoes(findings: list[Finding]) -> list[Finding]:
    """Their flags become notes wherever the action is dead or late."""
    causes = [each for each in findings if each.check in CASTING_DOUBT and each.level == "flag"]
    return [
        each.model_copy(update={"level": "note"})
        if each.check in TRUSTING and any(_explains(cause, each) for cause in causes)
        else each
        for each in findings
    ]


def _explains(cause: Finding, echo: Finding) -> bool:
    """One dead channel says nothing of the joints beside it."""
    is_alone = cause.check == "action_dead" and len(cause.channels) == 1
    return (not is_alone or echo.channels == cause.channels) and _overlap(cause, echo)


def _overlap(one: Finding, other: Finding) -> bool:
    if one.start_s is None or one.end_s is None or other.start_s is None or other.end_s is None:
        return True
    return one.start_s <= other.end_s and other.start_s <= one.end_s
