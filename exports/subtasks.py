"""The phases of an accepted annotation, as an episode's subtasks."""

from collections.abc import Iterator

from batches.facts import Facts
from batches.models import Decision, Intake
from episodes.formats.episode import Caption
from episodes.models import Episode
from episodes.writers import spans
from evaluators.annotations import Annotation
from evaluators.models import Annotated
from exports.fixed import made_from

HANDS = {"left": "left hand: ", "right": "right hand: ", "only": ""}


def accepted_subtasks(intake: Intake) -> tuple[Caption, ...]:
    """Those that a person corrected, or else those behind the Keep of a seated panel.

    An adviser's own annotation is not accepted by anyone, and a pending episode's is secret.
    """
    decision = intake.decision
    if decision is None:
        return ()
    if (corrected := _corrected(intake.episode)) is not None:
        return corrected
    if decision.decided_by != Decision.By.PANEL:
        return ()
    annotated = Annotated.objects.filter(judgment__episode=intake.episode_id)
    if not annotated.exists():
        return ()
    facts = Facts(intake)
    votes = facts.seating.counted(facts.votes) if facts.seating else []
    behind = annotated.filter(judgment__in=votes, judgment__verdict=decision.verdict)
    voted = behind.order_by("judgment__judge").first()
    return tuple(_phases(voted.annotation)) if voted else ()


def _corrected(episode: Episode) -> tuple[Caption, ...] | None:
    """The latest correction of its own annotations, or else of its original's, moved by the fix."""
    corrections = Annotated.objects.filter(judgment__episode=episode).exclude(supersedes=None)
    if latest := corrections.order_by("pk").last():
        return tuple(_phases(latest.annotation))
    if (made := made_from(episode)) is None or (before := _corrected(made[0])) is None:
        return None
    piece = made[1]
    moved = ((spans.moved((c.start_s, c.end_s), piece, spans.kept(piece)), c) for c in before)
    return tuple(Caption(start_s=at[0], end_s=at[1], text=one.text) for at, one in moved if at)


def _phases(annotation: Annotation) -> Iterator[Caption]:
    for phase in sorted(annotation.phases, key=lambda phase: (phase.hand, phase.start_s)):
        text = f"{phase.action} {phase.object}".strip()
        if text and phase.effect != "idle":
            yield Caption(start_s=phase.start_s, end_s=phase.end_s, text=HANDS[phase.hand] + text)
