"""From measurements to findings. Pure and quick, so that a new threshold decodes nothing."""

from collections.abc import Mapping
from functools import partial
from statistics import median

from checks import smoothness
from checks.events import events
from checks.family import Check
from checks.findings import Assessment, Finding, NotAssessed
from checks.measurements import Measurements
from checks.rules import (
    actions,
    cameras,
    content,
    joints,
    pictures,
    structure,
    sync,
    timing,
    tracks,
)
from checks.rules.actions.echoes import without_echoes
from checks.rules.joints.limits import joint_limit
from checks.summary import summarise
from checks.tuning import with_levels, with_thresholds
from rubrics.check_ids import CASTING_DOUBT, CheckId
from rubrics.measuring import CheckSettings

FAMILIES = [pictures.FAMILY, joints.FAMILY, actions.FAMILY, sync.FAMILY, tracks.FAMILY]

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
    **{name: check for family in FAMILIES for name, check in family.checks.items()},
}


def assess(measurements: Measurements, checks: Mapping[CheckId, Check] = CHECKS) -> Assessment:
    outcomes = [outcome for check in checks.values() for outcome in check(measurements)]
    findings = without_echoes([outcome for outcome in outcomes if isinstance(outcome, Finding)])
    offsets = tracks.offsets(measurements) | sync.offsets(measurements)
    return Assessment(
        events=events(measurements, median(offsets.values()) if offsets else 0),
        camera_offsets_s=offsets,
        findings=sorted(findings, key=lambda finding: finding.level != "flag"),
        not_assessed=[outcome for outcome in outcomes if isinstance(outcome, NotAssessed)],
        duration_s=measurements.duration_s,
        playable=[camera.name for camera in measurements.cameras if camera.count],
        summary=summarise(measurements) | smoothness.summary(measurements),
    )


def checks_for(settings: CheckSettings) -> Mapping[CheckId, Check]:
    limited = partial(joint_limit, limits=settings.joint_limits)
    checks: dict[CheckId, Check] = {**CHECKS, "joint_limit": limited}
    checks = {name: with_thresholds(name, check, settings) for name, check in checks.items()}
    return checks | {name: with_levels(checks[name], settings) for name in CASTING_DOUBT}
