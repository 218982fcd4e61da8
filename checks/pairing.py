"""Which action channel is meant for which joint, whether or not the joint is seen to follow it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from checks.channels import Channel, by_trace, channels, positions
from checks.latest import cache_latest
from checks.measurements import Measurements

SUFFIX = re.compile(r"[._/ ](pos|position|vel|velocity|delta|target|cmd|command)$")
# Converters number the channels of any space in this way.
NUMBERED = re.compile(r"(motor|dim|axis|channel)?[._ ]?\d+")
POSE = re.compile(r"cartesian|quat|euler|(?<![a-z])(eef?|tcp|pose|[rq]?[xyz])(?![a-z])")
# Less than this share of a joint's scale may be sag, backlash or a push.
PLAIN = 0.2
# A robot that rests throughout has only its drift for a scale.
SHARE_OF_READING = 0.1
FEWEST_TICKS = 20


class Pair(NamedTuple):
    joint: Channel
    action: Channel

    @property
    def grips(self) -> bool:
        return self.joint.is_gripper or self.action.is_gripper


@dataclass(frozen=True, eq=False)
class Link:
    """The pairs that one state signal and one action signal may make."""

    pairs: list[Pair]
    by_name: bool

    @cached_property
    def is_pose(self) -> bool:
        """A turn about one axis changes several of a pose's channels, unlike a joint's."""
        labels = {f"{c.trace.name} {c.name}".lower() for pair in self.pairs for c in pair}
        return any(POSE.search(label) for label in labels)


@cache_latest
def actions(episode: Measurements) -> list[Channel]:
    return [each for each in channels(episode) if not each.is_state]


@cache_latest
def links(episode: Measurements) -> list[Link]:
    states, asked = by_trace(positions(episode)), by_trace(actions(episode))
    found = (_link(state, action) for state in states for action in asked)
    return [link for link in found if link.pairs]


@cache_latest
def working(episode: Measurements) -> set[Channel]:
    """The measured channels that plainly move."""
    found = set()
    for kin in by_trace([each for each in channels(episode) if each.is_state]):
        sizes = sorted(np.abs(np.array([each.values for each in kin])).max(axis=1).tolist())
        furthest = max((each.range for each in kin if not each.is_gripper), default=0)
        rests = furthest < SHARE_OF_READING * sizes[(len(sizes) - 1) // 2]
        for each in kin:
            if not each.moves or each.range < PLAIN * each.scale:
                continue
            if each.is_gripper or (not rests and each.range >= FEWEST_TICKS * each.resolution):
                found.add(each)
    return found


def stem(channel: Channel) -> str:
    """Its name, less what tells a reading from its command."""
    return SUFFIX.sub("", channel.name.lower())


def opposite(one: Channel, other: Channel) -> bool:
    return {one.side, other.side} == {"left", "right"}


def _link(state: list[Channel], action: list[Channel]) -> Link:
    stems = {stem(each): each for each in action}
    named = [Pair(each, stems[name]) for each in state if (name := stem(each)) in stems]
    by_name = any(not pair.grips and not NUMBERED.fullmatch(stem(pair.joint)) for pair in named)
    pairs = named if by_name else _by_place(state, action)
    taken = {channel for pair in pairs for channel in pair}
    left = [[c for c in kin if c.is_gripper and c not in taken] for kin in (state, action)]
    if len(left[0]) == len(left[1]) or len(left[1]) == 1:
        pairs += map(Pair, *left)
    return Link([pair for pair in pairs if not opposite(*pair)], by_name)


def _by_place(state: list[Channel], action: list[Channel]) -> list[Pair]:
    if len(state) == len(action) > 1 and not (state[0].trace.grippers and action[0].trace.grippers):
        # Only behaviour tells these grippers, and a dead one does not behave.
        return list(map(Pair, *(sorted(kin, key=lambda c: c.index) for kin in (state, action))))
    return list(map(Pair, *([c for c in kin if not c.is_gripper] for kin in (state, action))))
