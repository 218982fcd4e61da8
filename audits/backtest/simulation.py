"""Batches arrive, experts work through each before the next, and panels qualify as gold grows."""

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from audits.backtest.delivery import Delivery
from contests.statistics.certificates import Qualified
from contests.statistics.consensus import VERDICTS, decide, tally
from contests.statistics.pools import Terms
from contests.statistics.qualifying import LEAST_EXAMPLES, Label, Seated, is_due, qualify, shortfall


@dataclass(frozen=True)
class Round:
    # Batches are numbered from 1.
    batch: int
    labels: int
    panel: Qualified | None


class Simulation:
    """`votes` has each candidate's answer on each episode. The classes come from the experts."""

    def __init__(
        self, delivery: Delivery, votes: Mapping[str, NDArray[np.str_]], terms: Terms
    ) -> None:
        self.delivery, self.votes, self.terms = delivery, votes, terms
        self.rounds: list[Round] = []
        # How many episodes of each batch experts saw before the release.
        self.labelled: list[int] = []
        self._waiting: deque[int] = deque()
        self._batch_has_passed = False
        self._alike: Counter[Label] = Counter()

    @property
    def panel(self) -> Qualified | None:
        return self.rounds[-1].panel if self.rounds else None

    def work_through(self, batch: Sequence[int]) -> None:
        """Decide a batch, which is given in the order in which experts would take it."""
        before = len(self.delivery.left_at)
        self._waiting = deque(batch)
        self._ask_panel()
        self._batch_has_passed = True
        while self._waiting:
            self.delivery.send([episode := self._waiting.popleft()])
            self._batch_has_passed |= not self._waiting
            if self._round_is_due(self.delivery.experts.said[episode]):
                self._hold_round()
        self.labelled.append(len(self.delivery.left_at) - before)

    def _round_is_due(self, latest: Label) -> bool:
        experts = self.delivery.experts
        if not self.rounds:
            self._alike[latest] += 1
            # Counting all gold again after every label would take quadratic time.
            is_wanted = self._alike[latest] <= LEAST_EXAMPLES
            return is_wanted and not shortfall(experts.said.values(), experts.classes)
        then, now = self.rounds[-1].labels, len(experts.said)
        return is_due(then, now, batch_has_passed=self._batch_has_passed)

    def _hold_round(self) -> None:
        gold = self.delivery.gold()
        episodes = np.array(list(gold))
        panel = qualify(
            list(gold.values()),
            {name: said[episodes].tolist() for name, said in self.votes.items()},
            replace(self.terms, classes=self.delivery.experts.classes),
            seated=Seated(self.panel.members, self.panel.quorums) if self.panel else None,
        )
        self.rounds.append(Round(len(self.labelled) + 1, len(gold), panel))
        self._batch_has_passed = False
        self._ask_panel()

    def _ask_panel(self) -> None:
        """Let it take over what waits. A fresh audit keeps the verdict that it is a check of."""
        if not (panel := self.panel):
            return
        verdicts = self.delivery.panel_verdicts
        undecided = np.array([one for one in self._waiting if not verdicts[one]], np.intp)
        ballots = (
            np.array([self.votes[name][undecided] == one for one in VERDICTS], np.uint64)
            for name in panel.members
        )
        for verdict, reached in decide(tally(ballots), panel.quorums).items():
            verdicts[undecided[reached.astype(bool)]] = verdict
        self._waiting = deque(filter(self.delivery.needs_experts, self._waiting))
