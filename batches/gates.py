"""Hard gates: the rubric's word on which flags decide an episode outright."""

from dataclasses import dataclass

from checks.findings import Assessment, Finding
from rubrics.schema import Gate, Rubric


@dataclass(frozen=True)
class GateResult:
    failed: tuple[Gate, ...]
    # Gates whose check should have run and could not. They pass nothing.
    unknown: tuple[Gate, ...]

    @property
    def verdict(self) -> str:
        return "reject" if any(gate.verdict == "reject" for gate in self.failed) else "rework"


def apply_gates(assessment: Assessment, rubric: Rubric) -> GateResult:
    blocked = {skipped.check for skipped in assessment.not_assessed if skipped.applies}
    return GateResult(
        failed=tuple(
            gate
            for gate in rubric.gates
            if any(trips(gate, finding) for finding in assessment.findings)
        ),
        unknown=tuple(gate for gate in rubric.gates if gate.check in blocked),
    )


def why_unkeepable(assessment: Assessment, gates: GateResult) -> str:
    """Why there is nothing to keep: an empty stream fails a gate, or all are empty. Else empty."""
    for finding in losses(assessment):
        is_whole = finding.start_s is None and finding.stream not in (None, *assessment.playable)
        counts = assessment.duration_s is None or any(trips(gate, finding) for gate in gates.failed)
        if is_whole and counts:
            return f"{finding.stream}: {finding.message}"
    return ""


def losses(assessment: Assessment) -> list[Finding]:
    """The flags that say that a stream is absent or damaged."""
    flags = (finding for finding in assessment.findings if finding.level == "flag")
    return [flag for flag in flags if flag.check in ("missing_stream", "unreadable")]


def trips(gate: Gate, finding: Finding) -> bool:
    if finding.level != "flag" or finding.check != gate.check:
        return False
    if gate.streams and finding.stream and finding.stream not in gate.streams:
        return False
    if gate.covers and finding.covers not in gate.covers:
        return False
    if finding.start_s is None or finding.end_s is None:
        return True
    return round(finding.end_s - finding.start_s, 6) >= gate.min_seconds
