"""From a batch's gold to a round: what lets a panel take over from the experts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, TextField, Value
from django.db.models.functions import Coalesce, NullIf

from accounts.models import User
from batches.gold import freeze_finished_prefix
from batches.held_rounds import cancel_if_held
from batches.models import Batch, Intake
from contests.actions import close_contest, open_round
from contests.examples import group_of
from contests.models import Round
from contests.queries import is_repeat, newest_of, plan_round, rounds_covering
from contests.statistics.planner import Plan
from evaluators.actions import register
from evaluators.builtin.base import Builtin, CannotFit
from evaluators.models import EvaluatorVersion
from reviews.models import Gold
from reviews.queries import current_gold


@dataclass
class Attempt:
    plan: Plan
    round: Round | None = None
    unfitted: list[str] = field(default_factory=list)


def gold_of(batch: Batch, *, light: bool = False) -> list[Gold]:
    """The gold that can speak for this batch. Rates concern only episodes that pass the gates."""
    passing = _population(batch).filter(episode=OuterRef("episode"))
    gold = current_gold(batch.rubric).filter(Exists(passing))
    gold = gold.select_related("episode", "judgment", "placement").order_by("pk")
    # Planning needs nothing of what only judging an episode does.
    return list(gold.defer("episode__description", "episode__files") if light else gold)


def batch_of(contest: Round) -> Batch:
    """The batch whose gold a round is held on. In groups scope, any of the rubric's will do."""
    batches = contest.rubric.batches.order_by("pk")
    return (batches.filter(population=contest.population) if contest.population else batches)[0]


def plan_for(batch: Batch, gold: Sequence[Gold], newest: datetime | None = None) -> Plan:
    """Plan a round on this gold. `newest` is when the last of its versions was registered."""
    if batch.rubric.definition.gold.scope == "pool":
        return plan_round(gold, batch.rubric, newest=newest)
    labelled = set(map(group_of, gold))
    unit = Coalesce(
        NullIf("episode__original__group", Value("")),
        NullIf("episode__group", Value("")),
        output_field=TextField(),
    )
    unlabelled = set(_population(batch).values_list(unit, flat=True).distinct()) - labelled - {None}
    return plan_round(gold, batch.rubric, unlabelled_groups=len(unlabelled), newest=newest)


def try_round(batch: Batch, evaluators: Sequence[Builtin], *, actor: User) -> Attempt:
    """Open a round if the gold can support one. A sealed pool that is too small stays shut."""
    freeze_finished_prefix(batch, actor=actor)
    gold = gold_of(batch)
    attempt = Attempt(plan_for(batch, gold))
    if not attempt.plan.enough:
        return attempt
    versions = []
    for evaluator in evaluators:
        try:
            versions.append(register(evaluator, gold, rubric=batch.rubric, actor=actor))
        except CannotFit as lack:
            attempt.unfitted.append(f"{evaluator.name} did not enter: {lack}.")
    attempt.plan = plan_for(batch, gold, newest_of(versions))
    if versions and attempt.plan.enough:
        attempt.round = _open_once(batch, versions, gold)
    return attempt


def close_round(contest: Round, *, actor: User | None, drop_side_alone: bool = False) -> None:
    """Freeze what experts have finished, and close the contest on all of its batch's gold."""
    batch = batch_of(contest)
    freeze_finished_prefix(batch, actor=actor)
    close_contest(contest, gold_of(batch), drop_side_alone=drop_side_alone)


@transaction.atomic
def _open_once(batch: Batch, versions: Sequence[EvaluatorVersion], gold: Sequence[Gold]) -> Round:
    """Open a round, unless one is under way, or the last had these very versions and gold."""
    batch.rubric.project.lock()
    last = rounds_covering(batch.rubric, batch.population).last()
    if last and cancel_if_held(last, versions):
        last = None
    if last and (last.record is None or is_repeat(last, versions, gold, batch.rubric)):
        return last
    return open_round(versions, gold, rubric=batch.rubric, population=batch.population)


def _population(batch: Batch) -> QuerySet[Intake]:
    rubric = batch.rubric
    alike = Intake.objects.filter(rubric__project=rubric.project_id, rubric__terms=rubric.terms)
    intakes = batch.intakes.all() if rubric.definition.gold.scope == "pool" else alike
    return intakes.filter(gates=Intake.Gates.PASSED, episode__replaced=False)
