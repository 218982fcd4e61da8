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


def trips(gate: Gate, finding: Finding) -> bool:
    if finding.level != "flag" or finding.check != gate.check:
        return False
    if gate.streams and finding.stream and finding.stream not in gate.streams:
        return False
    if finding.start_s is None or finding.end_s is None:
        return True
    return round(finding.end_s - finding.start_s, 6) >= gate.min_seconds
