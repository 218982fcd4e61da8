"""Saving a customer's evaluator, and registering the version that it stands for today."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from accounts.models import Project, User
from batches.automation import gold_of
from batches.evaluating.models import SavedEvaluator
from batches.models import Batch
from evaluators.actions import register
from evaluators.builtin import NAMED
from evaluators.builtin.base import Builtin, CannotFit, Weights
from evaluators.calls.errors import CannotCall
from evaluators.declaring.declarations import BadDeclaration, declared
from evaluators.models import EvaluatorVersion
from evaluators.queries import runnable_now
from evaluators.watchers.base import Watcher
from inputs.errors import BadInput
from rubrics.queries import rubric_in_use


def save(
    fields: Mapping[str, Any], *, project: Project, over: SavedEvaluator | None = None
) -> SavedEvaluator:
    """Work that is under way, and the shortlist, keep the settings that they began with."""
    evaluator, rubric = declared(fields, project, submitted=False), rubric_in_use(project)
    if rubric and (objections := evaluator.objections(rubric.definition)):
        raise BadDeclaration(*(("settings", one) for one in objections))
    with transaction.atomic():
        project.lock()
        taken = project.saved_evaluators.filter(name=evaluator.name)
        if over is None and (evaluator.name in NAMED or taken.exists()):
            raise BadDeclaration(("name", "Another evaluator has this name."))
        saved = over or SavedEvaluator(project=project, name=evaluator.name)
        saved.fields = {**fields, "name": saved.name}
        saved.save()
        saved.estimates.all().delete()
    return saved


def evaluator_of(saved: SavedEvaluator) -> Watcher:
    """Raises `BadInput` if the project no longer has a connection that it needs."""
    return declared(saved.fields, saved.project, submitted=False)


def version_for(saved: SavedEvaluator, batch: Batch, *, actor: User) -> EvaluatorVersion:
    evaluator = evaluator_of(saved)
    if objections := evaluator.objections(batch.rubric.definition):
        raise BadInput(" ".join(objections))
    try:
        return register(evaluator, gold_of(batch), rubric=batch.rubric, actor=actor)
    except CannotFit as lack:
        raise BadInput(f"{saved.name} cannot start: {lack}.") from lack


def ready_to_call(version: EvaluatorVersion) -> tuple[Builtin, Weights]:
    if found := runnable_now(version):
        return found
    raise CannotCall("An upgrade or an erasure has changed this evaluator. Start again.")
