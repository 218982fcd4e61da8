"""The checks on actions, which are what a policy learns."""

from checks.family import Family
from checks.measurements import Measurements
from checks.rules.actions.copies import action_copies_state, copies
from checks.rules.actions.dead import action_dead, dead_spells
from checks.rules.actions.trailing import action_trails_state, delays
from checks.rules.joints.wraps import wrapped_commands

FAMILY = Family(
    checks={
        "action_copies_state": action_copies_state,
        "action_dead": action_dead,
        "action_trails_state": action_trails_state,
    }
)


def are_faulty(episode: Measurements) -> bool:
    """Whether the actions are not the commands that the robot plainly followed."""
    rules = (copies, dead_spells, delays, wrapped_commands)
    return any(finding.level == "flag" for rule in rules for finding in rule(episode))
