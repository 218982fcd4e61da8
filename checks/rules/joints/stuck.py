"""Does each gripper answer its command? One that closes and stalls on an object has answered."""

from collections.abc import Iterator

import numpy as np

from checks.channels import Channel
from checks.commands import Command, commands
from checks.findings import Outcome
from checks.grippers import hands, is_worked
from checks.measurements import Measurements
from checks.rules.joints.holds import Hold, holds
from checks.rules.joints.stops import end_of, travel
from checks.rules.joints.wording import Sighting, findings, unassessed

# Some grippers take most of a second to begin.
SHORTEST_S = 1.0
SHORTEST_BEFORE_A_LEAP_S = 0.5
# Shares of the command's stroke.
DEMAND = 0.25
DEAD_ZONE = 0.45
TREMOR = 0.01
ANSWER = 0.03
FASTER = 1.5
FEWEST_STEPS = 3


def gripper_stuck(episode: Measurements) -> Iterator[Outcome]:
    grippers = [each for hand in hands(episode) for each in hand if each in commands(episode)]
    needs = "gripper with both a command and a reading"
    yield from unassessed("gripper_stuck", episode, needs=needs, found=bool(grippers))
    yield from findings(
        "gripper_stuck",
        (spell for each in grippers for spell in stuck_spells(each, episode)),
        expected="A gripper that moves when told to, until it meets an object.",
        remedy="Check the gripper's power, cable and driver, or its logging if the picture shows "
        "it working. Trim the stretch or drop the episode.",
    )


def stuck_spells(gripper: Channel, episode: Measurements) -> Iterator[Sighting]:
    command = commands(episode).get(gripper)
    if not command or not is_worked(command.source, episode):
        return
    stroke = float(np.ptp(command.target))
    exact = holds(gripper, SHORTEST_BEFORE_A_LEAP_S)
    trembling = holds(gripper, SHORTEST_S, tolerance=TREMOR * stroke)
    for hold in dict.fromkeys(exact + trembling):
        during = slice(*hold.rows)
        if np.ptp(gripper.values[during]) > 2 * TREMOR * stroke:
            continue
        demand = (command.target[during] - hold.value) / stroke
        approach = _approach(hold, stroke)
        if not approach:
            # It may start with an object in its grasp, so only a change of command counts.
            demand = demand - demand[0] if np.ptp(np.sign(demand)) < 2 else demand
        ignored = (np.abs(demand) >= DEMAND) & (np.sign(demand) != approach)
        if gripper.range >= DEMAND * stroke and (end := end_of(hold)):
            # It cannot pass the end of its travel, and may need a firm command to leave it.
            ignored &= -end * demand >= (DEMAND if _catches_up(hold, stroke) else DEAD_ZONE)
        if ignored.sum() >= gripper.rows(SHORTEST_S) or _snaps(hold, command, stroke):
            seen = f"holds for {hold.seconds:.1f} s while it is told to move"
            yield Sighting(gripper, hold.rows, hold.seconds, seen)


def _catches_up(hold: Hold, stroke: float) -> bool:
    return hold.leap >= DEMAND * stroke


def _approach(hold: Hold, stroke: float) -> float:
    """The direction in which it last moved, where an object may block it; 0 if it never has."""
    distance = hold.value - hold.channel.values[: hold.start]
    far = distance[np.abs(distance) >= ANSWER * stroke]
    return float(np.sign(far[-1])) if len(far) else 0.0


def _snaps(hold: Hold, command: Command, stroke: float) -> bool:
    """Whether it catches up with an earlier command, far faster than it is ever seen to move."""
    if not _catches_up(hold, stroke) or travel(hold, command) < DEMAND * hold.leap:
        return False
    others = np.delete(hold.channel.sizes, hold.stop - 1)
    strides = others[others >= TREMOR * stroke]
    return len(strides) >= FEWEST_STEPS and bool(hold.leap >= FASTER * strides.max())
