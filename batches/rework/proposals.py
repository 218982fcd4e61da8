"""From what is known to be wrong with an episode to the fixes that may mend it. Pure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from batches.rework.fixes import (
    Fix,
    Instruct,
    Mask,
    Pace,
    Recaption,
    Shift,
    Split,
    Swap,
    Trim,
    deletes,
)
from checks.findings import Assessment, Finding
from episodes.formats import Episode
from evaluators.annotations import Annotation
from rubrics.answers import TIME_SLACK_S, Failure

# Kept after the goal frame, so that a policy sees the task end.
AFTER_GOAL_S = 0.5


@dataclass(frozen=True)
class Proposal:
    fix: Fix
    why: str
    # False if it is a doubt, or needs words that only a person can give.
    likely: bool = True

    @property
    def ticked(self) -> bool:
        """Any flag or judge can be wrong, so a fix that deletes waits for a person's tick."""
        return self.likely and not deletes(self.fix)


def propose(
    source: Episode,
    assessment: Assessment,
    failures: Sequence[Failure],
    annotation: Annotation | None = None,
) -> list[Proposal]:
    asked = {failure.fix for failure in failures}
    measured = [
        Proposal(fix, finding.message, finding.level == "flag" or remedy in asked)
        for finding in assessment.findings
        for remedy, fix in _for_finding(finding, source, assessment)
    ]
    duration_s = assessment.duration_s or 0
    advised = list(_for_annotation(annotation, duration_s)) if annotation else []
    known = {type(proposal.fix) for proposal in (*measured, *advised)}
    # Beside a graver fault, a slight one is not why the episode was sent back.
    all_slight = all(failure.severity == "low" for failure in failures)
    judged = [
        proposal
        for failure in failures
        for proposal in _for_failure(failure, source, duration_s, all_slight=all_slight)
        if not (isinstance(proposal.fix, Instruct | Swap) and type(proposal.fix) in known)
    ]
    once: dict[Fix, Proposal] = {}
    for proposal in sorted([*judged, *measured, *advised], key=lambda one: not one.likely):
        once.setdefault(proposal.fix, proposal)
    return list(once.values())


def _for_failure(
    failure: Failure, source: Episode, duration_s: float, *, all_slight: bool
) -> Iterator[Proposal]:
    why = ": ".join(filter(None, [failure.reason.replace("_", " ").capitalize(), failure.note]))
    start_s, end_s = failure.start_s or 0, failure.end_s
    timed = (start_s > 0 or bool(end_s)) and start_s < duration_s
    lasts = end_s is not None and end_s > start_s
    match failure.fix:
        case "trim" if timed:
            for fix in _without(start_s, end_s if lasts else None, duration_s):
                yield Proposal(fix, why)
        # No fix was named, but the judge marked a stretch, and the rest is usable.
        case None if timed and lasts and failure.severity != "high":
            for fix in _without(start_s, end_s, duration_s):
                yield Proposal(fix, why, likely=failure.severity == "medium" or all_slight)
        case "split" if timed:
            inside = lasts and (end_s or 0) < duration_s - TIME_SLACK_S
            if start_s:
                yield Proposal(Split(start_s=start_s, end_s=end_s if inside else None), why)
            elif inside:
                yield Proposal(Split(start_s=end_s or 0), why)
        case "mask" if timed:
            yield Proposal(Mask(start_s=start_s, end_s=end_s if lasts else None), why, lasts)
        case "swap_cameras" if len(source.cameras) > 1:
            one, other = sorted(camera.name for camera in source.cameras)[:2]
            yield Proposal(Swap(camera=one, other=other), why, len(source.cameras) == 2)
        case "relabel":
            marked = [
                Recaption(caption=at, text=caption.text)
                for at, caption in enumerate(source.captions)
                if timed and caption.start_s <= (end_s or start_s) and start_s < caption.end_s
            ]
            yield from (Proposal(fix, why, likely=False) for fix in marked)
            if not marked:
                yield Proposal(Instruct(text=source.instruction), why, likely=False)


def _for_finding(
    finding: Finding, source: Episode, assessment: Assessment
) -> Iterator[tuple[str, Fix]]:
    """Each with what a judge would call it, since a judge's word settles a mere note."""
    start_s, value, stream = max(finding.start_s or 0, 0), finding.value, finding.stream
    match finding.check:
        case "idle":
            for fix in _without(start_s, finding.end_s, assessment.duration_s or 0):
                yield "", fix
        case "runs_into_next" | "frame_count" if start_s:
            yield "trim", Trim(end_s=start_s)
        # A picture that drifts has no one offset, and no shift would mend it.
        case "camera_lag" if stream and value and value == assessment.camera_offsets_s.get(stream):
            yield "retime", Shift(camera=stream, lag_s=value)
        case "track_lag" if value and stream and stream in {one.name for one in source.cameras}:
            yield "retime", Shift(camera=stream, lag_s=value)
        case "sped_up" if value and 1 < value <= 10:
            yield "retime", Pace(speed=value)
        case "cameras_swapped":
            wrists = sorted(camera.name for camera in source.cameras if camera.mount == "wrist")
            named = {f.stream for f in assessment.findings if f.check == finding.check and f.stream}
            if len(pair := sorted(named) if len(named) == 2 else wrists) == 2:
                yield "swap_cameras", Swap(camera=pair[0], other=pair[1])


def _for_annotation(annotation: Annotation, duration_s: float) -> Iterator[Proposal]:
    outcome, instruction = annotation.outcome, annotation.instruction
    if outcome.goal_s is not None and outcome.result in ("success", "undone"):
        end_s = outcome.goal_s + AFTER_GOAL_S
        if outcome.failed_s and outcome.failed_s > outcome.goal_s:
            end_s = min(end_s, outcome.failed_s)
        if end_s < duration_s - TIME_SLACK_S:
            why = f"Advice: the goal is reached at {outcome.goal_s:.2f} s."
            yield Proposal(Trim(end_s=round(end_s, 3)), why)
    if instruction.corrected and instruction.match != "same":
        why = "Advice: the instruction does not say what is done."
        yield Proposal(Instruct(text=instruction.corrected), why)


def _without(start_s: float, end_s: float | None, duration_s: float) -> Iterator[Fix]:
    """Cutting a stretch out of the middle would make the robot leap, so that one is masked."""
    opens = start_s <= TIME_SLACK_S
    if end_s is None or end_s >= duration_s - TIME_SLACK_S:
        if not opens:
            yield Trim(end_s=start_s)
    else:
        yield Trim(start_s=end_s) if opens else Mask(start_s=start_s, end_s=end_s)
