"""All that the workstation is told. Gold work, escalations and audits have one shape."""

from datetime import timedelta
from typing import Any

from django.urls import reverse
from django.utils import timezone

from accounts.models import Project, User
from judgments.models import Assignment, Judgment, Source
from judgments.queries import view_of
from reviews import desk
from reviews.models import Qualification, Trial
from reviews.qualifying import is_right, open_trials, right_answer
from reviews.queries import skips_of, waiting_for

Payload = dict[str, Any]


def assignment(one: Assignment) -> Payload:
    rubric = one.rubric.definition
    shown = {"id", "guidance", "severity", "critical", "checks"}
    return {
        "id": one.public_id,
        "url": reverse("review-answer", args=[one.public_id]).removesuffix("answer"),
        "rubric": {
            "task": rubric.task,
            "brief": rubric.brief,
            "reasons": [{**r.model_dump(include=shown), "label": r.label} for r in rubric.reasons],
            "tags": [tag.model_dump(include=shown) for tag in rubric.tags],
        },
        "view": view_of(one.episode, rubric).model_dump(exclude={"summary"}),
    }


def at_work(leased: list[Assignment], project: Project, expert: User) -> Payload:
    judge = str(expert.public_id)
    midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    sealed = Judgment.objects.filter(source=Source.EXPERT, judge=judge, created_at__gte=midnight)
    held = Assignment.objects.filter(judge=judge, state=Assignment.State.HELD)
    return {
        "assignments": [assignment(one) for one in leased],
        "waiting": waiting_for(project, expert),
        "done_today": sum(s.filter(rubric__project=project).count() for s in (sealed, held)),
        "skipped": skips_of(project).filter(expert=expert).count(),
        "training": None,
    }


def in_training(attempt: Qualification) -> Payload:
    trial = open_trials(attempt).first()
    practice = bool(trial and trial.practice)
    stage = attempt.trials.filter(practice=practice)
    stage = stage.exclude(assignment__state=Assignment.State.WITHDRAWN)
    ended = "waiting" if attempt.state == Qualification.State.TRAINING else "failed"
    return {
        "assignments": [assignment(trial.assignment)] if trial else [],
        "waiting": 0,
        "done_today": 0,
        "skipped": 0,
        "training": {
            "stage": ("practice" if practice else "test") if trial else ended,
            "done": stage.filter(assignment__state=Assignment.State.ANSWERED).count(),
            "of": stage.count(),
            "pass_mark": attempt.rubric.definition.experts.pass_mark,
            "score": attempt.score,
        },
    }


def receipt(one: Assignment) -> Payload:
    """What the server holds of an expert's answer. The page reports this, and nothing else."""
    state = desk.state_of(one)
    left = one.held_until - timezone.now() if one.held_until and state == "held" else timedelta()
    return {
        "id": one.public_id,
        "state": state,
        "answer": said.model_dump(mode="json") if (said := desk.answer_in(one)) else None,
        "submission": one.submission if said else None,
        "undo_s": max(round(left.total_seconds(), 1), 0),
        "feedback": _feedback(one) if said and one.source == Source.TRAINEE else None,
    }


def _feedback(answered: Assignment) -> Payload | None:
    """Practice is the one place where an expert sees gold, and only that of the training pool."""
    trial = Trial.objects.get(assignment=answered)
    if not trial.practice:
        return None
    return {"correct": is_right(trial), "gold": right_answer(trial).model_dump(mode="json")}
