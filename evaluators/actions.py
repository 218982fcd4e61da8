import logging
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from accounts.models import User
from checks.actions import ensure_measured
from episodes.digests import SourceChanged, ensure_unchanged
from episodes.models import Episode
from evaluators.builtin.base import Evaluator, code_digest
from evaluators.models import EvaluatorVersion
from evaluators.queries import runnable
from jobs.actions import owe
from judgments.actions import Refused, assign, fail, submit
from judgments.models import SOURCE_CHANGED, Assignment, Source
from judgments.queries import view_of
from records.statements import digest
from reviews.models import Gold, Pool
from rubrics.models import RubricVersion

JUDGE = "evaluators.tasks.judge"
logger = logging.getLogger(__name__)


def register(
    evaluator: Evaluator, gold: Sequence[Gold], *, rubric: RubricVersion, actor: User
) -> EvaluatorVersion:
    """Fit an evaluator on the training pool of this gold, and on no other."""
    training = sorted(
        (one for one in gold if one.placement.pool == Pool.TRAINING),
        key=lambda one: one.episode.digest,
    )
    fixed = {
        "code": code_digest(type(evaluator)),
        "settings": evaluator.model_dump(mode="json", exclude={"name"}),
        "weights": evaluator.fit(
            [(view_of(one.episode, rubric.rubric), one.judgment.answer) for one in training]
        ),
    }
    with transaction.atomic():
        version, _ = rubric.project.versions.get_or_create(
            digest=digest(fixed),
            defaults={"name": evaluator.name, "kind": evaluator.kind, "builder": actor, **fixed},
        )
        if version.weights:
            version.fitted_on.add(*training)
    return version


@transaction.atomic
def ask(
    version: EvaluatorVersion,
    episodes: Iterable[Episode],
    *,
    rubric: RubricVersion,
    then: str,
    subject: int,
    within: timedelta | None = None,
    offered: bool = True,
) -> list[Assignment]:
    assignments = assign(
        episodes,
        rubric=rubric,
        source=Source.EVALUATOR,
        judge=version.digest,
        then=then,
        subject=subject,
        deadline=timezone.now() + within if within else None,
        offered=offered,
    )
    if not version.builder_run:
        in_order = sorted(assignments, key=lambda assignment: assignment.position)
        owe(JUDGE, [assignment.pk for assignment in in_order], project=rubric.project_id)
    return assignments


def judge(assignment: Assignment) -> None:
    """Have a built-in version answer. However that goes, the assignment ends."""
    if assignment.state == Assignment.State.OPEN and (error := _try_to_answer(assignment)):
        with suppress(Refused):
            fail(assignment, error)


def _try_to_answer(assignment: Assignment) -> str | None:
    found = runnable(assignment.rubric.project_id, assignment.judge)
    if found is None:
        return "version_changed"
    (evaluator, weights), rubric = found, assignment.rubric.rubric
    try:
        ensure_unchanged(assignment.episode)
        ensure_measured(assignment.episode)
    except SourceChanged:
        return SOURCE_CHANGED
    view, began = view_of(assignment.episode, rubric), time.monotonic()
    try:
        answer = evaluator.judge(view, rubric, weights)
    except Exception:
        logger.exception("The evaluator %s crashed", evaluator.name)
        return "crashed"
    try:
        submit(assignment, answer, judge=assignment.judge, seconds=time.monotonic() - began)
    except Refused:
        return "invalid_answer"
    return None
