"""The scores as Markdown tables."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from bench.accuracy.scores import Scores, agreement, scores
from bench.accuracy.trials import Trial
from contests.statistics.pools import Example

HEADINGS = ["Evaluator", "F1", "False accepts", "95% bound", "False drops", "Abstained", "Errors"]
HEADINGS += ["Failures placed", "Boundary error", "Flips", "Cost an episode"]
NOTHING = "–"


def lines(gold: Sequence[Example], trials: Sequence[Trial]) -> Iterator[str]:
    yield from _table(HEADINGS, ([t.evaluator.name, *_cells(scores(gold, t.runs))] for t in trials))
    pairs = [
        [one.evaluator.name, other.evaluator.name, agreement(one.runs[0], other.runs[0])]
        for one, other in combinations(trials, 2)
    ]
    if pairs:
        yield from _table(["Evaluator", "And", "Agree, where both voted"], pairs)
    causes = [[t.evaluator.name, *cause] for t in trials for cause in t.causes.most_common()]
    if causes:
        yield from _table(["Evaluator", "Error", "In all runs"], causes)


def _cells(found: Scores) -> list[object]:
    return [
        _or_nothing("{:.2f}", found.f1),
        found.false_accepts,
        f"{found.false_accepts_upper:.0%}",
        found.false_drops,
        found.abstentions,
        found.errors,
        found.placed if found.placed.of else NOTHING,
        _or_nothing("{:.2f} s", found.boundary_error_s),
        _or_nothing("{}", found.flips),
        "no price" if found.usd_per_episode is None else f"${found.usd_per_episode:.4f}",
    ]


def _or_nothing(form: str, value: object) -> str:
    return NOTHING if value is None else form.format(value)


def _table(headings: list[str], rows: Iterable[list[object]]) -> Iterator[str]:
    yield ""
    for row in (headings, ["---"] * len(headings), *rows):
        yield "| " + " | ".join(str(cell).replace("|", r"\|") for cell in row) + " |"
