"""Applying a rubric's tuning: which checks are silent or only note, and from what size."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import Any

from checks.findings import Assessment, Finding, NotAssessed, Outcome
from checks.rank import LOST
from episodes.formats import Episode
from inputs.errors import BadInput
from rubrics.check_ids import CheckId
from rubrics.measuring import CheckSettings, Tuning
from rubrics.thresholds import THRESHOLDS

NAMED_STREAMS = 5

Rule = Callable[..., Iterable[Outcome]]


def ensure_streams_exist(tuning: Iterable[Tuning], episodes: Sequence[Episode]) -> None:
    """A mistyped name would tune nothing, and nobody would be told."""
    if not (named := [one.stream for one in tuning if one.stream]):
        return
    logs = [log for episode in episodes for log in episode.logs]
    known = {camera.name for episode in episodes for camera in episode.cameras}
    known |= {log.name for log in logs} | {column.name for log in logs for column in log.columns}
    for stream in named:
        if stream not in known:
            near = get_close_matches(stream, known, NAMED_STREAMS, cutoff=0)
            raise BadInput(f"No episode has a stream {stream!r}. The nearest: {', '.join(near)}.")


def size(finding: Finding) -> float | None:
    """The finding's size in the unit of its check's threshold, or None if it has none."""
    if (threshold := THRESHOLDS.get(finding.check)) is None:
        return None
    if threshold.measure == "seconds":
        start_s, end_s = finding.start_s, finding.end_s
        return None if start_s is None or end_s is None else round(end_s - start_s, 4)
    if finding.value is None:
        return None
    value = abs(finding.value)
    return max(value, 1 / value if value else math.inf) if threshold.measure == "ratio" else value


def with_thresholds(check: CheckId, rule: Rule, settings: CheckSettings) -> Rule:
    """The rule, looking further on each stream for which the settings ask that it flag more."""
    if not (lowered := settings.lowered(check)):
        return rule

    def run(*inputs: Any) -> Iterator[Outcome]:
        for threshold in (None, *lowered):
            for outcome in rule(*inputs, threshold=threshold) if threshold else rule(*inputs):
                stream = outcome.stream if isinstance(outcome, Finding) else None
                asked = settings.tuning_of(check, stream).threshold
                if threshold == (asked if asked in lowered else None):
                    yield outcome

    return run


def with_levels(rule: Rule, settings: CheckSettings) -> Rule:
    """The rule, with its findings tuned as soon as they are made."""

    def run(*inputs: Any) -> Iterator[Outcome]:
        for outcome in rule(*inputs):
            if isinstance(outcome, Finding):
                yield from tuned_findings([outcome], settings)
            else:
                yield outcome

    return run


def tuned(assessment: Assessment, settings: CheckSettings) -> Assessment:
    """The assessment as these settings would have it, short of thresholds that flag more."""
    if not (settings.tuning or settings.least_px):
        return assessment
    # An episode of which nothing can be read is never made to look sound.
    exempt = LOST if assessment.duration_s is None else frozenset()
    findings = [
        *(finding for finding in assessment.findings if finding.check in exempt),
        *tuned_findings((f for f in assessment.findings if f.check not in exempt), settings),
    ]
    quiet = [check for check in settings.never_flagging() if check not in exempt]
    silenced = [check for check in quiet if settings.tuning_of(check, None).level == "silent"]
    skipped = [
        one.model_copy(update={"applies": one.applies and one.check not in quiet})
        for one in assessment.not_assessed
        if one.check not in silenced
    ]
    skipped += (NotAssessed(check=one, why="It is silenced.", applies=False) for one in silenced)
    return assessment.model_copy(
        update={
            "findings": sorted(findings, key=lambda finding: finding.level != "flag"),
            "not_assessed": skipped,
        }
    )


def tuned_findings(findings: Iterable[Finding], settings: CheckSettings) -> Iterator[Finding]:
    for finding in findings:
        tuning = settings.tuning_of(finding.check, finding.stream)
        if tuning.level == "note" or not _reaches(finding, tuning.threshold):
            finding = finding.model_copy(update={"level": "note"})
        if tuning.level != "silent":
            yield finding


def _reaches(finding: Finding, threshold: float | None) -> bool:
    if threshold is None or (measured := size(finding)) is None:
        return True
    return THRESHOLDS[finding.check].is_met(measured, threshold)
