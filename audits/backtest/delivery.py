"""A delivery in memory: what the panel decided, what experts were asked, and its release."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from audits.release.forecast import Forecast, forecast
from audits.release.streams import Limits, Member, Standing, read
from batches.clocks import share_at
from contests.statistics.consensus import KEEP
from contests.statistics.qualifying import Label
from records.release_bound import Reading


class Experts(Protocol):
    """The only source of labels and classes. Episodes are numbered from 0, as they arrive."""

    @property
    def classes(self) -> tuple[str, ...]: ...

    @property
    def said(self) -> Mapping[int, Label]:
        """The labels that were asked for."""

    def ask(self, episodes: Sequence[int]) -> None: ...


@dataclass(frozen=True)
class Step:
    """A release at one finished level."""

    reading: Reading
    # All that experts have given so far, before the release too.
    labels: int
    forecast: Forecast


class Delivery:
    def __init__(self, experts: Experts, clocks: NDArray[np.float64], fresh_level: float) -> None:
        self.experts, self.clocks, self.level = experts, clocks, fresh_level
        # Empty for an episode that is no automatic decision.
        self.panel_verdicts = np.full(len(clocks), "", object)
        # The level at which each episode went to experts.
        self.left_at: dict[int, float] = {}

    @property
    def stands(self) -> NDArray[np.bool_]:
        """Which episodes rest on the panel's word."""
        stands = self.panel_verdicts.astype(bool)
        stands[list(self.left_at)] = False
        return stands

    def needs_experts(self, episode: int) -> bool:
        return not self.panel_verdicts[episode] or bool(self.clocks[episode] <= self.level)

    def send(self, episodes: Iterable[int]) -> None:
        """Have experts decide these episodes now."""
        sent = dict.fromkeys(episodes, self.level)
        self.left_at |= sent
        self.experts.ask(list(sent))

    def gold(self) -> dict[int, Label]:
        """Every label so far, weighted by one over the chance that experts would give it."""
        audited = cache(lambda label: replace(label, weight=1 / share_at(self.level)))
        return {
            episode: audited(label) if self.panel_verdicts[episode] else label
            for episode, label in self.experts.said.items()
        }

    def member(self, episode: int) -> Member:
        label = self.experts.said[episode]
        return Member(
            self.panel_verdicts[episode],
            self.clocks.item(episode),
            self.left_at[episode],
            label.verdict,
            label.classes,
        )

    def release(self, limits: Limits) -> Iterator[Step]:
        """Each finished level, until one passes. The streams are of the classes known by then."""
        members: list[Member] = []
        while True:
            self.send(np.flatnonzero(self.stands & (self.clocks <= self.level)).tolist())
            verdicts = self.panel_verdicts[self.stands]
            kept = int((verdicts == KEEP).sum())
            standing = Standing(kept, len(verdicts) - kept)
            if limits.classes != self.experts.classes:
                # A new class can take in labels that were given before it.
                limits, members = replace(limits, classes=self.experts.classes), []
            members += map(self.member, list(self.left_at)[len(members) :])
            reading = read(limits, self.level, members, standing)
            ahead = forecast(reading, standing)
            yield Step(reading, len(members), ahead)
            if reading.passes:
                return
            self.level = ahead.next_level
