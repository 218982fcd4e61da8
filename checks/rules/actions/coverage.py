"""When the actions cannot be checked."""

from checks.channels import positions
from checks.findings import NotAssessed
from checks.measurements import Measurements
from checks.pairing import actions, working
from checks.rules.joints.wording import unassessed
from rubrics.check_ids import CheckId


def cannot_run(check: CheckId, episode: Measurements) -> list[NotAssessed]:
    """Why actions cannot be compared with the state, if they cannot."""
    found = bool(actions(episode) and positions(episode))
    reasons = list(unassessed(check, episode, needs="action beside a measured state", found=found))
    if not reasons and not working(episode):
        why = "The robot hardly moves, so its actions show nothing."
        return [NotAssessed(check=check, why=why, applies=False)]
    return reasons
