"""What the checks said of each planted copy, beside what was planted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from checks import batch
from checks.findings import Assessment, Finding
from planting.cases import Case
from planting.measuring import Opened


@dataclass(frozen=True)
class Result:
    case: Case
    assessment: Assessment
    source: Assessment
    """Of the same episode, untouched."""

    @property
    def hits(self) -> list[Finding]:
        """A flag that the untouched episode has too earns nothing."""
        already = {_claim(flag) for flag in flags(self.source)}
        return [
            flag
            for flag in flags(self.assessment)
            if flag.check == self.case.check
            and _overlaps(flag, self.case.interval)
            and _claim(flag) not in already
        ]

    @property
    def provoked(self) -> list[Finding]:
        accounted = {self.case.check, *(flag.check for flag in flags(self.source))}
        return [flag for flag in flags(self.assessment) if flag.check not in accounted]

    def lag_errors(self) -> tuple[float, float | None] | None:
        """The worst against the planted lag, and against that plus the source's own offset."""
        planted, own = self.case.details["lag_s"], self.source.camera_offsets_s
        errors = [(hit.stream, hit.value - planted) for hit in self.hits if hit.value is not None]
        if not errors:
            return None
        net = [error - own[camera] for camera, error in errors if camera in own]
        return max((error for _, error in errors), key=abs), max(net, key=abs, default=None)


def flags(assessment: Assessment) -> list[Finding]:
    return [finding for finding in assessment.findings if finding.level == "flag"]


def judge(
    case: Case, copy: Opened, rig: Mapping[str, batch.Examined], source: Assessment
) -> Result:
    """As in a user's batch: last among its rig's episodes, with its source only if it is a copy."""
    is_copy = case.kind == "duplicate_episode"
    others = [episode for name, episode in rig.items() if is_copy or name != case.source]
    [planted] = copy.episodes.values()
    assessment = batch.compare([*others, replace(planted, name="planted")])[-1]
    findings = [*assessment.findings, *copy.findings]
    return Result(case, assessment.model_copy(update={"findings": findings}), source)


def _claim(finding: Finding) -> tuple[object, ...]:
    return finding.check, finding.stream, finding.start_s, finding.end_s, finding.message


def _overlaps(finding: Finding, interval: tuple[float, float] | None) -> bool:
    if interval is None or finding.start_s is None:
        return True
    end_s = finding.start_s if finding.end_s is None else finding.end_s
    return finding.start_s <= interval[1] and interval[0] <= end_s
