"""Worst first. The gravest finding sets the tier, since an average would hide a fatal fault."""

from collections.abc import Sequence

from checks.findings import Assessment, Finding
from rubrics.check_ids import CheckId

LOST: frozenset[CheckId] = frozenset({"missing_stream", "unreadable", "missing_values"})
MISLEADING: frozenset[CheckId] = frozenset(
    {
        "camera_black",
        "camera_frozen",
        "camera_lag",
        "cameras_swapped",
        "duplicate_episode",
        "frame_count",
        "gripper_stuck",
        "joint_frozen",
        "runs_into_next",
        "sped_up",
        "state_jump",
        "track_swap",
    }
)
NOTE, UNKNOWN, FLAG, MISLEADS, LOSES = 1, 2, 3, 4, 5


def badness(assessment: Assessment) -> float:
    """The tier, plus a fraction for how much of the episode it covers and what else is wrong."""
    unknown = any(skipped.applies for skipped in assessment.not_assessed)
    tier = max([UNKNOWN if unknown else 0, *map(_tier, assessment.findings)])
    gravest = [finding for finding in assessment.findings if _tier(finding) == tier]
    share = min(1.0, sum(_share(finding, assessment.duration_s) for finding in gravest))
    kinds = len({finding.check for finding in assessment.findings})
    return round(tier + 0.9 * share + 0.09 * kinds / (kinds + 1), 4)


def worst_first(assessments: Sequence[Assessment]) -> list[int]:
    """Positions in the sequence. Ties keep their order."""
    return sorted(range(len(assessments)), key=lambda index: -badness(assessments[index]))


def _tier(finding: Finding) -> int:
    if finding.level == "note":
        return NOTE
    if finding.check in LOST:
        return LOSES
    return MISLEADS if finding.check in MISLEADING else FLAG


def _share(finding: Finding, duration_s: float | None) -> float:
    if finding.start_s is None or finding.end_s is None or not duration_s:
        return 1.0
    return (finding.end_s - finding.start_s) / duration_s
