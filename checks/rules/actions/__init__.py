"""The checks on actions, which are what a policy learns."""

from checks.family import Family
from checks.rules.actions.copies import action_copies_state
from checks.rules.actions.dead import action_dead
from checks.rules.actions.trailing import action_trails_state

FAMILY = Family(
    checks={
        "action_copies_state": action_copies_state,
        "action_dead": action_dead,
        "action_trails_state": action_trails_state,
    }
)
