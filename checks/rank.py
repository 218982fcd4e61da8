"""Worst first. The gravest finding sets the tier, since an average would hide a fatal fault."""

from collections.abc import Sequence

from checks.findings import Assessment, Finding
from rubrics.check_ids import CheckId

LOST: frozenset[CheckId] = frozenset({"missing_stream", "unreadable", "missing_values"})
MISLEADING: frozenset[CheckId] = frozenset(
    {
        "action_copies_state",
        "action_dead",
        "action_trails_state",
        "camera_black",
        "camera_frozen",
        "camera_lag",
        "cameras_swapped",
        "colours_swapped",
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
    tier = max([UNKNOWN if unknown else 0, *map(gravity, assessment.findings)])
    gravest = [finding for finding in assessment.findings if gravity(finding) == tier]
    share = min(1.0, sum(finding.share(assessment.duration_s) for finding in gravest))
    kinds = len({finding.check for finding in assessment.findings})
    return round(tier + 0.9 * share + 0.09 * kinds / (kinds + 1), 4)


def worst_first(assessments: Sequence[Assessment]) -> list[int]:
    """Positions in the sequence. Ties keep their order."""
    return sorted(range(len(assessments)), key=lambda index: -badness(assessments[index]))


def gravity(finding: Finding) -> int:
    """The finding's tier: the higher, the graver."""
    if finding.level == "note":
        return NOTE
    if finding.check in LOST:
        return LOSES
    return MISLEADS if finding.check in MISLEADING or finding.covers else FLAG
