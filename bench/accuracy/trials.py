"""Each evaluator judges each episode, having learnt only from the other folds."""

import logging
import warnings
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from sklearn.model_selection import StratifiedGroupKFold

from bench.accuracy.labelled import Labelled, LabelledSet, spans
from contests.statistics.consensus import ERROR
from contests.statistics.pools import Answer
from evaluators.builtin.base import Builtin, Case, TrainingData, Weights
from evaluators.calls.caller import ModelCaller
from evaluators.calls.errors import CallFailed, CannotCall
from evaluators.calls.ledger import MemoryLedger
from evaluators.evidence.footage import NoFootage
from rubrics.schema import Rubric


class FreshLedger(MemoryLedger):
    """It recalls no other judgment's answers, but all of them spend from one account."""

    def __init__(self, account: MemoryLedger) -> None:
        super().__init__()
        self.account = account

    def reserve(self, model, worst_usd):
        return self.account.reserve(model, worst_usd)

    def settle(self, reservation, entry):
        self.account.settle(reservation, entry)
        if entry:
            super().settle(super().reserve(None, None), entry)


def split(episodes: Sequence[Labelled], folds: int, seed: int) -> list[list[Labelled]]:
    """Folds that part no group, with as even a share of Keeps as that allows."""
    kept, groups = [e.gold.verdict == "keep" for e in episodes], [e.group for e in episodes]
    folds = min(folds, len(set(groups)), max(Counter(kept).values()))
    if folds < 2:
        return [list(episodes)]
    splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
    # It warns of a rare verdict, which the counts in the table show anyway.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        held_out = [test for _, test in splitter.split(kept, kept, groups)]
    return [[episodes[i] for i in test] for test in held_out if len(test)]


@dataclass
class Trial:
    evaluator: Builtin
    rubric: Rubric
    # By the episode that they may be tested on.
    weights: dict[str, Weights] = field(default_factory=dict)
    references: set[str] = field(default_factory=set)
    runs: list[list[Answer]] = field(default_factory=list)
    causes: Counter[str] = field(default_factory=Counter)

    def fit(self, labelled: LabelledSet, folds: Sequence[Sequence[Labelled]]) -> None:
        def reference(name):
            self.references.add(name)
            return labelled.reference(name)

        for fold in folds:
            training = [(e.shown, e.gold) for other in folds if other is not fold for e in other]
            weights = self.evaluator.learn(TrainingData(training, reference))
            self.weights |= dict.fromkeys((episode.name for episode in fold), weights)

    def run(self, episodes: Sequence[Labelled], account: MemoryLedger) -> None:
        """If a call cannot be made, this raises, and the unfinished run is not kept."""
        threads = max((model.concurrency for model in self.evaluator.models()), default=1)
        with ThreadPoolExecutor(threads) as pool:
            judged = list(pool.map(lambda one: self._judge(one, FreshLedger(account)), episodes))
        self.runs.append([answer for answer, _ in judged])
        self.causes.update(cause for _, cause in judged if cause)

    def _judge(self, episode: Labelled, ledger: FreshLedger) -> tuple[Answer, str]:
        view, weights = episode.shown.view, self.weights[episode.name]
        case = Case(view, episode.shown.footage, self.rubric, weights, ModelCaller(ledger))
        try:
            said = self.evaluator.examine(case).answer
        except (CallFailed, NoFootage) as failure:
            return Answer(ERROR, cost_usd=ledger.cost_usd), getattr(failure, "cause", "no_footage")
        except CannotCall:
            raise
        except Exception:
            # As in a round. The answers already paid for are still scored.
            logging.exception("%s crashed on %s", self.evaluator.name, episode.name)
            return Answer(ERROR, cost_usd=ledger.cost_usd), "crashed"
        if said.objections(self.rubric, view.duration_s, len(view.captions)):
            return Answer(ERROR, cost_usd=ledger.cost_usd), "invalid_answer"
        return Answer(said.verdict, spans(said), cost_usd=ledger.cost_usd), ""
