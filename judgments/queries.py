from typing import Any

from django.db.models import Q, QuerySet

from checks.queries import assessment_of
from episodes.models import Episode
from judgments.models import NO_ANSWER, Assignment, Judgment, Source
from judgments.view import SeenCamera, SeenCaption, SeenEvent, SeenFinding, View
from records.statements import FreeText
from rubrics.answers import Answer
from rubrics.models import RubricVersion
from rubrics.schema import Rubric


def view_of(episode: Episode, rubric: Rubric) -> View:
    source, assessment = episode.source, assessment_of(episode, rubric)
    return View(
        instruction=source.instruction,
        fields={k: v for k, v in source.metadata.items() if k in rubric.show_fields},
        duration_s=assessment.duration_s,
        cameras=[
            SeenCamera(number=number, name=camera.name, mount=camera.mount, side=camera.side)
            for number, camera in enumerate(source.cameras)
            if camera.name in assessment.playable
        ],
        findings=[SeenFinding(**finding.model_dump()) for finding in assessment.findings],
        events=[SeenEvent(**event.model_dump()) for event in assessment.events],
        captions=[SeenCaption(**caption.model_dump()) for caption in source.captions],
        unknown=sorted({skipped.check for skipped in assessment.not_assessed if skipped.applies}),
        summary=assessment.summary,
    )


def faults_in(answer: Answer, episode: Episode, rubric: Rubric) -> list[tuple[str, str]]:
    duration_s = assessment_of(episode, rubric).duration_s
    return list(answer.faults(rubric, duration_s, len(episode.description.get("captions", ()))))


def seen(assignments: QuerySet[Assignment]) -> QuerySet[Assignment]:
    """Those whose episode has reached the judge. A built-in evaluator answers with no lease."""
    answered = Q(judgment__isnull=False) & ~Q(judgment__error__in=NO_ANSWER)
    return assignments.filter(Q(leased_at__isnull=False) | answered)


def assignments_for(then: str, subject: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(then=then, subject=subject)


def in_order(assignments: QuerySet[Assignment]) -> QuerySet[Assignment]:
    return assignments.order_by("-priority", "position")


def awaited(then: str, subject: int) -> bool:
    unfinished = [Assignment.State.OPEN, Assignment.State.HELD]
    return assignments_for(then, subject).filter(state__in=unfinished).exists()


def answers_for(then: str, subject: int) -> QuerySet[Judgment]:
    found = Judgment.objects.filter(assignment__then=then, assignment__subject=subject)
    return found.order_by("pk")


def as_recorded(judgment: Judgment) -> dict[str, Any]:
    """A judgment as a record holds it, with all that a judge typed as erasable free text."""
    answer = judgment.answer
    typed = {"artifact", "place", "note"}
    return {
        "source": judgment.source,
        "judge": judgment.judge,
        "at": judgment.created_at.isoformat(timespec="seconds"),
        "verdict": judgment.verdict,
        "error": judgment.error or None,
        "failures": [
            {
                field: FreeText(value) if field in typed else value
                for field, value in failure.model_dump().items()
                if value != ""
            }
            for failure in answer.failures
        ],
        "tags": list(answer.tags),
        **({"spans": [span.model_dump() for span in answer.spans]} if answer.spans else {}),
        "evidence": FreeText(answer.evidence) if answer.evidence else None,
    }


def experts_judgments(rubric: RubricVersion) -> QuerySet[Judgment]:
    return Judgment.objects.filter(
        source=Source.EXPERT, rubric__project=rubric.project_id, rubric__standard=rubric.standard
    )
