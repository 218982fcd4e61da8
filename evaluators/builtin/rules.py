"""An evaluator that turns flags, and limits on measurements, into a verdict."""

from collections.abc import Iterator
from typing import Literal

from evaluators.builtin.base import Evaluator, Weights
from judgments.view import View
from rubrics.answers import Answer, Failure
from rubrics.fields import Part
from rubrics.schema import Rubric


class Limit(Part):
    measure: str
    reason: str
    at_least: float | None = None
    at_most: float | None = None

    def allows(self, value: float) -> bool:
        too_low = self.at_least is not None and value < self.at_least
        return not too_low and (self.at_most is None or value <= self.at_most)


class Rules(Evaluator):
    VERSION = 2

    kind: Literal["rules"] = "rules"
    limits: tuple[Limit, ...] = ()
    when_clean: Literal["keep", "abstain"] = "keep"

    def objections(self, rubric: Rubric) -> list[str]:
        unknown = [limit.reason for limit in self.limits if not rubric.reason(limit.reason)]
        return [f"The rubric has no reason {name!r}." for name in unknown]

    def judge(self, view: View, rubric: Rubric, weights: Weights) -> Answer:
        failures = tuple(self._failures(view, rubric))[:200]
        severities = {failure.severity for failure in failures}
        if "high" in severities:
            return Answer(verdict="reject", failures=failures)
        if "medium" in severities:
            return Answer(verdict="rework", failures=failures)
        if doubts := self._doubts(view, rubric):
            return Answer(verdict="abstain", evidence=f"Cannot tell from {', '.join(doubts)}.")
        return Answer(verdict=self.when_clean, failures=failures)

    def _failures(self, view: View, rubric: Rubric) -> Iterator[Failure]:
        for flag in view.flags:
            if reason := rubric.reason_for(flag.check, flag.covers):
                yield Failure(
                    reason=reason.id,
                    severity=reason.severity,
                    start_s=flag.start_s,
                    end_s=flag.end_s,
                    artifact=(flag.stream or "")[:200],
                    note=flag.message,
                )
        for limit in self.limits:
            value, reason = view.summary.get(limit.measure), rubric.reason(limit.reason)
            if reason and value is not None and not limit.allows(value):
                note = f"{limit.measure} is {value:.4g}."
                yield Failure(reason=reason.id, severity=reason.severity, note=note)

    def _doubts(self, view: View, rubric: Rubric) -> list[str]:
        unexplained = {
            flag.check for flag in view.flags if not rubric.reason_for(flag.check, flag.covers)
        }
        unmeasured = {limit.measure for limit in self.limits} - view.summary.keys()
        return sorted({*view.unknown, *unexplained, *unmeasured})
