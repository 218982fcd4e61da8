"""How often a release signs something false, in worlds whose panels break their ceilings.

    python -m bench.release_coverage [--runs 1000] [WORLD ...]

The panels are put to work without qualifying, except in two worlds named for it. Each
line gives the share of runs in which a statement is false: before the release, when it is signed,
at any finished level (for a customer who stops at the worst moment), and the same under a bound
broken on purpose, in a fifth of the runs. It exits with 1 if the sound bound exceeds its risk.
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import ceil

import numpy as np

from audits.backtest.delivery import Delivery
from audits.release.streams import Limits
from bench.release_worlds import GOOD, LIMITS, RISK, deliver, judge, qualify_and_decide

SIZE = 1000
# It signs as soon as the evidence leans the right way.
BROKEN_RISK = 0.9
KINDS = ("failure", "good", "kept")


class Recalling(Delivery):
    """After a level that found a wrong Keep, the next 40 Keeps that stand are recalled."""

    def release(self, limits):
        found = 0
        for step in super().release(limits):
            yield step
            if not step.reading.passes and found < (found := step.reading.streams[0].wrong):
                keeps = np.flatnonzero(self.stands & (self.panel_verdicts == "keep"))
                self.send(keeps[:40].tolist())


class Losing(Delivery):
    """No label can be had for two in three wrong Keeps, nor for one other episode in fifty."""

    def member(self, episode):
        member = super().member(episode)
        is_wrong = member.panel_verdict == "keep" != member.verdict
        is_lost = episode % 3 if is_wrong else not episode % 50
        return replace(member, verdict=None, classes=None) if is_lost else member


class Ruling(Losing):
    """As above, and after each level the customer rules on five wrong Keeps that stand."""

    def release(self, limits):
        for step in super().release(limits):
            yield step
            if not step.reading.passes:
                wrong = self.stands & (self.panel_verdicts == "keep") & (self.experts.truth != GOOD)
                self.send([one for one in np.flatnonzero(wrong).tolist() if one % 3][:5])


class Careless(Losing):
    """The broken bound of the worlds above: an episode with no label counts for nothing."""

    def member(self, episode):
        member = super().member(episode)
        return member if member.verdict else replace(member, panel_verdict="")


@dataclass
class World:
    # The share of bad episodes that the panel keeps: one number, or a function of the truth.
    keeps_bad: float | Callable
    drops_good: float = 0.02
    shares: dict = field(default_factory=lambda: {"slip": 0.2})
    size: int = SIZE
    kind: type = Delivery
    limits: Limits = LIMITS
    qualifies: bool = False

    def broken(self):
        if issubclass(self.kind, Losing):
            return replace(self, kind=Careless)
        return replace(self, limits=replace(self.limits, risk=BROKEN_RISK))

    def decide(self, seed):
        rng = np.random.default_rng(seed)
        delivery = deliver(rng, self.size, self.shares, self.kind)
        truth = delivery.experts.truth
        keeps_bad = self.keeps_bad(truth) if callable(self.keeps_bad) else self.keeps_bad
        answers = judge(rng, truth, keeps_bad, self.drops_good)
        if self.qualifies:
            qualify_and_decide(delivery, answers)
        else:
            delivery.panel_verdicts[:] = np.where(answers == "abstain", "", answers)
            delivery.send(filter(delivery.needs_experts, range(self.size)))
        return delivery


def drifting(before, after):
    return lambda truth: np.where(np.arange(len(truth)) < len(truth) / 2, before, after)


WORLDS = {
    "just-over": World(0.06, size=5000),
    "twice-over": World(0.10),
    "keeps-everything": World(1, drops_good=0),
    "drops-too-many": World(0, drops_good=0.13),
    "drift": World(drifting(0, 0.2)),
    "drift-after-qualifying": World(drifting(0, 0.3), qualifies=True),
    "lucky-in-qualifying": World(0.08, qualifies=True),
    "rare-class": World(
        lambda truth: np.where(truth == "spill", 0.5, 0.09),
        shares={"slip": 0.12, "collision": 0.07, "spill": 0.01},
    ),
    "stopping-early": World(0.4, drops_good=0.3),
    "recalls": World(0.10, kind=Recalling),
    "lost-files": World(0.12, kind=Losing),
    "rulings": World(0.15, kind=Ruling),
    "release-limit": World(0.25, limits=replace(LIMITS, false_accept=0.9, release_limit=0.05)),
}


def excess_of(stream, delivery):
    """How many wrong decisions stand, beyond the stream's ceiling."""
    good, stands = delivery.experts.truth == GOOD, delivery.stands
    kept = stands & (delivery.panel_verdicts == "keep")
    if stream.kind == "good":
        wrong, members = stands & ~kept & good, good
    elif stream.kind == "kept":
        wrong, members = kept & ~good, kept | (~stands & good)
    else:
        members = delivery.experts.truth == stream.name
        wrong = kept & members
    return round(wrong.sum() - stream.ceiling * members.sum(), 9)


def falsehoods(delivery, limits):
    """By kind of stream: over a ceiling at first, at the end, and claiming too little excess."""
    over, understated = [], set()
    for step in delivery.release(limits):
        level, streams = step.reading.level, step.reading.streams
        broken = [(one, by) for one in streams if (by := excess_of(one, delivery)) > 0]
        over.append({one.kind for one, _ in broken})
        understated |= {one.kind for one, by in broken if one.passes(level, ceil(by) - 1)}
    return [[kind in kinds for kind in KINDS] for kinds in (over[0], over[-1], understated)]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("worlds", nargs="*", metavar="WORLD", help=", ".join(WORLDS))
    parser.add_argument("--runs", type=int, default=1000)
    options = parser.parse_args()
    print(f"{'Worst kind of statement':24}{'before':>8}{'signed':>8}{'any':>8}{'broken':>8}")
    worst = 0
    for name in options.worlds or WORLDS:
        world, seeds = WORLDS[name], range(options.runs)
        sound = np.mean([falsehoods(world.decide(seed), world.limits) for seed in seeds], axis=0)
        world = world.broken()
        broken = np.mean([falsehoods(world.decide(s), world.limits)[2] for s in seeds[::5]], axis=0)
        print(f"{name:24}", *(f"{row.max():7.1%}" for row in (*sound, broken)), flush=True)
        worst = max(worst, sound[1:].max())
    sys.exit(int(worst > RISK))


if __name__ == "__main__":
    main()
