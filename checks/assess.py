"""From measurements to findings. Pure and quick, so that a new threshold decodes nothing."""

from collections.abc import Callable, Iterable, Mapping

from checks.findings import Assessment, Finding, NotAssessed, Outcome
from checks.measurements import Measurements
from checks.rules import cameras, content, structure, timing
from checks.summary import summarise
from rubrics.check_ids import CheckId

Check = Callable[[Measurements], Iterable[Outcome]]
"""Anything more that a check needs, such as a threshold or a reference, is bound with `partial`."""

CHECKS: Mapping[CheckId, Check] = {
    "missing_stream": structure.missing_stream,
    "unreadable": structure.unreadable,
    "frame_count": structure.frame_count,
    "index_mismatch": structure.index_mismatch,
    "timestamp_gap": timing.timestamp_gap,
    "clock": timing.clock,
    "missing_values": content.missing_values,
    "instruction_missing": content.instruction_missing,
    "camera_frozen": cameras.camera_frozen,
    "camera_black": cameras.camera_black,
}


def assess(measurements: Measurements, checks: Mapping[CheckId, Check] = CHECKS) -> Assessment:
    outcomes = [outcome for check in checks.values() for outcome in check(measurements)]
    findings = [outcome for outcome in outcomes if isinstance(outcome, Finding)]
    return Assessment(
        findings=sorted(findings, key=lambda finding: finding.level != "flag"),
        not_assessed=[outcome for outcome in outcomes if isinstance(outcome, NotAssessed)],
        duration_s=measurements.duration_s,
        playable=[camera.name for camera in measurements.cameras if camera.count],
        summary=summarise(measurements),
    )
