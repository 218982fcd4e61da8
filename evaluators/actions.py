import logging
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from datetime import timedelta
from functools import partial

from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.actions import tell
from accounts.models import User
from checks.actions import ensure_measured
from checks.queries import needs_measuring
from episodes.digests import SourceChanged, ensure_unchanged, is_unchanged
from episodes.formats import NotRead
from episodes.models import Episode
from evaluators.builtin.base import (
    Builtin,
    CannotFit,
    Case,
    Opinion,
    Shown,
    TrainingData,
    Weights,
    code_of,
)
from evaluators.calls.errors import CallFailed, CannotCall
from evaluators.connections.queries import connected_models
from evaluators.declaring.shares import payer_of
from evaluators.deferred.waiting import Deferred, caller_for, defer
from evaluators.evidence.footage import NoFootage
from evaluators.holds import hold_the_rest
from evaluators.ledger import OUTAGES, ProjectCaller, ProjectLedger
from evaluators.models import JUDGE as JUDGE
from evaluators.models import EvaluatorVersion
from evaluators.queries import runnable, runnable_for
from evaluators.showing import draw_elsewhere, show, watching
from evaluators.watchers.prompt_checks import stored_fault
from inputs.buckets import Unavailable
from inputs.disk import is_disk_full
from jobs.actions import Held, Later, Write, enqueue
from jobs.models import Job
from judgments.actions import Refused, assign, fail, submit
from judgments.models import SOURCE_CHANGED, UNPLAYABLE, VERSION_CHANGED, Assignment, Source
from records.statements import digest
from reviews.gold import keep_for_training
from reviews.models import Gold, Pool
from rubrics.models import RubricVersion

JUDGE_NEXT = "evaluator.judge_next"
logger = logging.getLogger(__name__)
# Evaluators that wait on nothing are faster one after another than in contending threads.
_interpreter = threading.Lock()


def register(
    evaluator: Builtin, gold: Sequence[Gold], *, rubric: RubricVersion, actor: User
) -> EvaluatorVersion:
    """Fit an evaluator on the training pool of this gold, and on no other."""
    if fault := stored_fault(evaluator):
        text = f"{evaluator.name} no longer runs, for {fault}. Correct it, and name it again."
        tell(rubric.project, text, kind="outdated", key=digest(evaluator.settings()))
        raise CannotFit(fault)
    training = sorted(
        (one for one in gold if one.placement.pool == Pool.TRAINING),
        key=lambda one: one.episode.digest,
    )
    if evaluator.SEES_FOOTAGE:
        training = [one for one in training if is_unchanged(one.episode)]
    for one in training:
        _measure_again(one.episode)
    fixed = {
        "code": code_of(type(evaluator), evaluator.settings()),
        "settings": evaluator.settings(),
        "weights": _learn(evaluator, training, rubric),
    }
    current = {"setup": evaluator.model_dump(mode="json", exclude={"name"})}
    named = {"name": evaluator.name, "kind": evaluator.kind, "builder": actor}
    with transaction.atomic():
        version, _ = rubric.project.versions.update_or_create(
            digest=digest(fixed), defaults=fixed | current, create_defaults=named | fixed | current
        )
        if version.weights:
            version.fitted_on.add(*training)
    return version


def _measure_again(episode: Episode) -> None:
    """After an upgrade of the checks. If its files are away, the older measurements must do."""
    if needs_measuring(episode) and is_unchanged(episode):
        ensure_measured(episode)


def _learn(evaluator: Builtin, training: Sequence[Gold], rubric: RubricVersion) -> Weights:
    watched = [one.episode for one in training if evaluator.SEES_FOOTAGE]

    def reference(name: str) -> Shown:
        watched.append(episode := _reference(name, rubric))
        return show(episode, rubric.definition)

    shown = [(show(one.episode, rubric.definition), one.judgment.answer) for one in training]
    try:
        with watching(watched):
            return evaluator.learn(TrainingData(shown, reference))
    except SourceChanged as change:
        raise CannotFit(str(change).removesuffix(".")) from change


def _reference(name: str, rubric: RubricVersion) -> Episode:
    episode = rubric.project.episodes.filter(name=name, replaced=False).order_by("pk").last()
    if episode is None:
        raise CannotFit(f"the project has no episode {name!r} to take as its reference")
    if not is_unchanged(episode):
        raise CannotFit(f"the files of its reference, {name}, have changed or gone")
    if not keep_for_training(episode, rubric):
        raise CannotFit(
            f"its reference, {name}, is held-out gold, or in a group that is. "
            "Name another good episode"
        )
    ensure_measured(episode)
    return episode


@transaction.atomic(savepoint=False)
def ask(
    version: EvaluatorVersion,
    episodes: Iterable[Episode],
    *,
    rubric: RubricVersion,
    then: str,
    subject: int,
    within: timedelta | None = None,
    deferred: bool = False,
) -> list[Assignment]:
    assignments = assign(
        episodes,
        rubric=rubric,
        source=Source.EVALUATOR,
        judge=version.digest,
        then=then,
        subject=subject,
        deadline=timezone.now() + within if within else None,
    )
    if not version.builder_run:
        if deferred:
            defer(assignment.pk for assignment in assignments)
        in_order = sorted(assignments, key=lambda assignment: assignment.position)
        enqueue(JUDGE, [assignment.pk for assignment in in_order], project=rubric.project_id)
    return assignments


def ask_again(assignments: QuerySet[Assignment], *, project: int) -> None:
    """Queue these again after a pause, never as two jobs at once, since each would pay."""
    jobs = Job.objects.filter(task=JUDGE, subject__in=assignments.values("pk"))
    jobs.filter(holder="").delete()
    taken = set(jobs.values_list("subject", flat=True))
    in_order = assignments.order_by("position").values_list("pk", flat=True)
    enqueue(JUDGE, [pk for pk in in_order if pk not in taken], project=project)
    enqueue(JUDGE_NEXT, taken, project=project)


@transaction.atomic
def judge_next(assignment_id: int) -> None:
    """Queue an open assignment once no worker holds its job, which may have found the pause."""
    still_open = Assignment.objects.filter(pk=assignment_id, state=Assignment.State.OPEN)
    if assignment := still_open.select_for_update(no_key=True).first():
        project = assignment.rubric.project_id
        jobs = Job.objects.filter(task=JUDGE, subject=assignment_id, project=project)
        holders = list(jobs.values_list("holder", flat=True))
        if any(holders):
            raise Later("A worker has had this assignment since before its batch was resumed.")
        if not holders:
            enqueue(JUDGE, [assignment_id], project=project)


def judge(assignment: Assignment) -> Write | None:
    """Have a built-in version answer, and return the write that accepts its answer.

    Without an answer the assignment ends at once, unless it is held or deferred.
    """
    if assignment.state != Assignment.State.OPEN:
        return None
    found = runnable(project := assignment.rubric.project_id, assignment.judge)
    calls_models = bool(found and found[0].models())
    only_computes = found and not (calls_models or found[0].SEES_FOOTAGE)
    payer = payer_of(project, assignment.judge) if calls_models else None
    ledger = ProjectLedger(project, str(assignment.public_id), payer)
    with _interpreter if only_computes else nullcontext(), _concluding(assignment, ledger):
        # As a decorator, it deals with the write's failures too.
        return _concluding(assignment, ledger)(_answer(assignment, ledger))
    return None


@contextmanager
def _concluding(assignment: Assignment, ledger: ProjectLedger) -> Iterator[None]:
    """Ends, holds or puts off the assignment, according to what is raised."""
    try:
        try:
            yield
        except Refused as refusal:
            raise _NoAnswer("invalid_answer", " ".join(refusal.args)) from refusal
    except Deferred:
        return
    except CannotCall as hindrance:
        # The wait is not the evaluator's doing, and must not cost it a round or a seat.
        Assignment.objects.filter(pk=assignment.pk).update(deadline=None)
        hold_the_rest(assignment, hindrance)
        _tell_held(assignment, str(hindrance))
        raise Held(str(hindrance)) from hindrance
    except _NoAnswer as lapse:
        detail = lapse.detail.replace("\0", "")[:1000]
        # Once an outage has lasted too long, the caller raises `CannotCall` instead.
        if lapse.error in OUTAGES:
            raise Later(detail) from lapse
        if lapse.error == "prompt_failed":
            _tell_prompt_failed(assignment, detail)
        with suppress(Refused):
            fail(assignment, lapse.error, cost_usd=ledger.cost_usd or None, detail=detail)
    except Exception:
        # Nor is a failure of ours, which may take days to mend.
        Assignment.objects.filter(pk=assignment.pk).update(deadline=None)
        raise


def _tell_held(assignment: Assignment, why: str) -> None:
    then = (
        "Then press “Try again now” on the Evaluators page, or repeat `keepset run`. "
        "For advice that a command began, repeat it, or connect the model there and ask anew."
    )
    if connected_models(assignment.rubric.project.versions.get(digest=assignment.judge).setup):
        then = "Keys and the spending limit are on the Evaluators page, under Automation."
    key = f"{assignment.judge} {timezone.now():%F}"
    tell(assignment.rubric.project, f"An evaluator is waiting. {why} {then}", kind="held", key=key)


def _tell_prompt_failed(assignment: Assignment, why: str) -> None:
    """A builder is told nothing, since the line could tell of an episode that is held out."""
    version = assignment.rubric.project.versions.defer("weights").get(digest=assignment.judge)
    if not version.submitted:
        text = f"A prompt of {version.name} failed, so an episode got no answer from it. {why}"
        tell(version.project, text, kind="prompt_failed", key=version.digest)


class _NoAnswer(Exception):
    def __init__(self, error: str, detail: str = "") -> None:
        self.error, self.detail = error, detail


def _answer(assignment: Assignment, ledger: ProjectLedger) -> Write:
    found = runnable_for(assignment)
    if found is None:
        raise _NoAnswer(VERSION_CHANGED)
    (evaluator, weights), episode, rubric = found, assignment.episode, assignment.rubric.definition
    caller = caller_for(assignment, ledger) if evaluator.models() else ProjectCaller(ledger)
    try:
        ensure_unchanged(episode)
        ensure_measured(episode)
        shown, began = show(episode, rubric), time.monotonic()
        case = Case(shown.view, shown.footage, rubric, weights, caller)
        with watching([episode] if evaluator.SEES_FOOTAGE else []):
            draw_elsewhere(episode, shown.view, evaluator.pictures())
            opinion = _examine(evaluator, case)
        cost_usd = ledger.cost_usd if evaluator.models() else None
    except SourceChanged as change:
        raise _NoAnswer(SOURCE_CHANGED) from change
    seconds = time.monotonic() - began
    return partial(_accept, assignment, opinion, seconds=seconds, cost_usd=cost_usd)


def _examine(evaluator: Builtin, case: Case) -> Opinion:
    try:
        return evaluator.examine(case)
    except CallFailed as failure:
        raise _NoAnswer(failure.cause, str(failure)) from failure
    except NoFootage as lack:
        raise _NoAnswer(UNPLAYABLE) from lack
    except (CannotCall, DatabaseError, Deferred, MemoryError, NotRead, Unavailable):
        raise
    except Exception as crash:
        if is_disk_full(crash):
            raise
        logger.exception("The evaluator %s crashed", evaluator.name)
        raise _NoAnswer("crashed") from crash


def _accept(
    assignment: Assignment, opinion: Opinion, *, seconds: float, cost_usd: float | None
) -> None:
    with transaction.atomic() if opinion.annotation else nullcontext():
        said = submit(
            assignment, opinion.answer, judge=assignment.judge, seconds=seconds, cost_usd=cost_usd
        )
        if opinion.annotation:
            content = opinion.annotation.model_dump(mode="json")
            said.annotations.get_or_create(supersedes=None, defaults={"content": content})
