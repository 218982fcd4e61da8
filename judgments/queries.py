from collections.abc import Container, Iterator
from itertools import chain
from typing import Any

from django.db.models import Q, QuerySet

from checks.findings import Assessment
from checks.queries import assessment_of
from episodes.models import Episode
from jobs.prepared import prepared
from judgments.models import NO_ANSWER, RULINGS, Assignment, Judgment, Source
from judgments.seeing import view_from
from judgments.view import View
from records.statements import FreeText
from rubrics.answers import Answer
from rubrics.models import RubricVersion
from rubrics.schema import Rubric


def view_of(episode: Episode, rubric: Rubric) -> View:
    return view_from(episode.source, assessment_of(episode, rubric), rubric)


def faults_in(answer: Answer, episode: Episode, rubric: Rubric) -> list[tuple[str, str]]:
    return faults_given(answer, episode, assessment_of(episode, rubric), rubric)


def faults_given(
    answer: Answer, episode: Episode, assessment: Assessment, rubric: Rubric
) -> list[tuple[str, str]]:
    captions = len(episode.description.get("captions", ()))
    return list(answer.faults(rubric, assessment.duration_s, captions))


def seen(assignments: QuerySet[Assignment]) -> QuerySet[Assignment]:
    """Those whose episode has reached the judge. A built-in evaluator answers with no lease."""
    answered = Q(judgment__isnull=False) & ~Q(judgment__error__in=NO_ANSWER)
    return assignments.filter(Q(leased_at__isnull=False) | answered)


def assignments_for(then: str, subject: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(then=then, subject=subject)


def in_order(assignments: QuerySet[Assignment]) -> QuerySet[Assignment]:
    return assignments.order_by("-priority", "position")


def awaited(then: str, subject: int) -> bool:
    return bool(_first_unfinished(then, subject))


def unfinished(then: str, subject: int) -> QuerySet[Assignment]:
    states = [Assignment.State.OPEN, Assignment.State.PAUSED, Assignment.State.HELD]
    return assignments_for(then, subject).filter(state__in=states)


@prepared
def _first_unfinished(then: str, subject: int) -> QuerySet[Assignment, int]:
    return unfinished(then, subject).values_list("pk", flat=True)[:1]


def answers_for(then: str, subject: int) -> QuerySet[Judgment]:
    found = Judgment.objects.filter(assignment__then=then, assignment__subject=subject)
    return found.order_by("pk")


def is_answered(then: str, subject: int) -> bool:
    return bool(_first_answer(then, subject))


@prepared
def _first_answer(then: str, subject: int) -> QuerySet[Judgment, int]:
    return answers_for(then, subject).values_list("pk", flat=True)[:1]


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


def said_under(rubric: RubricVersion) -> QuerySet[Judgment]:
    """Every judgment under a version with this one's standard."""
    return Judgment.objects.filter(
        rubric__project=rubric.project_id, rubric__standard=rubric.standard
    )


def experts_judgments(rubric: RubricVersion) -> QuerySet[Judgment]:
    return said_under(rubric).filter(source=Source.EXPERT)


def peoples_answers(rubric: RubricVersion, *, relabelled: Container[str] = ()) -> Iterator[Answer]:
    """What experts, label files and rulings have said under this standard.

    A label is left out once another replaces it, as those of the `relabelled` digests are about to.
    """
    labels = said_under(rubric).filter(source=Source.IMPORT).order_by("pk")
    last = dict(labels.values_list("episode__digest", "content").iterator())
    others = said_under(rubric).filter(source__in=[Source.EXPERT, *RULINGS])
    standing = (content for digest, content in last.items() if digest not in relabelled)
    said = chain(standing, others.values_list("content", flat=True).iterator())
    return map(Answer.model_validate, said)
