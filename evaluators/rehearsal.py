"""A dry run: what an evaluator would send for a dataset, counted and never sent."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from jinja2 import TemplateError

from checks.batch import by_itself, examine
from episodes.formats import Episode
from evaluators.builtin.base import Builtin, CannotFit, Case, Shown, TrainingData
from evaluators.calls.caller import ModelCaller
from evaluators.calls.estimates import Estimate, estimate
from evaluators.calls.ledger import MemoryLedger
from evaluators.evidence.footage import Footage, NoFootage
from inputs.errors import BadInput
from judgments.seeing import view_from
from rubrics.schema import Rubric

SAMPLE = 8


@dataclass(frozen=True)
class Rehearsal:
    evaluator: Builtin
    episodes: int
    footage_s: float
    estimate: Estimate


def rehearse(
    evaluators: Sequence[Builtin], episodes: Sequence[Episode], rubric: Rubric
) -> Iterator[Rehearsal]:
    """Estimate each evaluator's calls, on a sample that is spread through the dataset."""
    with TemporaryDirectory() as cache:

        def show(source: Episode) -> Shown:
            assessment = by_itself(examine(source, rubric.checks), rubric.checks, rubric.gated)
            view = view_from(source, assessment, rubric)
            return Shown(view, Footage(source, view, Path(cache, str(episodes.index(source)))))

        def reference(name: str) -> Shown:
            for source in episodes:
                if source.name == name:
                    return show(source)
            raise CannotFit(f"the dataset has no episode {name!r} to take as its reference")

        count = min(SAMPLE, len(episodes))
        sample = [show(episodes[n * len(episodes) // count]) for n in range(count)]
        for evaluator in evaluators:
            try:
                yield _rehearse(evaluator, sample, TrainingData([], reference), rubric)
            except TemplateError as error:
                raise BadInput(f"A prompt of {evaluator.name} fails: {error}.") from error


def _rehearse(
    evaluator: Builtin, sample: Sequence[Shown], data: TrainingData, rubric: Rubric
) -> Rehearsal:
    try:
        weights = evaluator.learn(data)
    except CannotFit as lack:
        raise BadInput(f"The evaluator {evaluator.name} cannot start: {lack}.") from lack
    no_money = ModelCaller(MemoryLedger(cap_usd=0))
    total, lengths_s = estimate([]), []
    for shown in sample:
        with suppress(NoFootage):
            case = Case(shown.view, shown.footage, rubric, weights, no_money)
            total += estimate(evaluator.plan(case))
            lengths_s.append(shown.view.duration_s or 0)
    if not sum(lengths_s):
        raise BadInput(f"None of the {len(sample)} episodes tried has a camera that plays.")
    return Rehearsal(evaluator, len(lengths_s), sum(lengths_s), total)
