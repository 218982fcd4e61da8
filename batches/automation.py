"""From a batch's gold to a round: what lets a panel take over from the experts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import QuerySet

from accounts.models import User
from batches.models import Batch, Decision, Intake
from contests.actions import open_round
from contests.models import Round
from contests.queries import is_repeat, plan_round, rounds_covering
from contests.statistics.planner import Plan
from evaluators.actions import register
from evaluators.builtin.base import CannotFit, Evaluator
from evaluators.models import EvaluatorVersion
from reviews.gold import freeze
from reviews.models import Gold
from reviews.queries import current_gold


@dataclass
class Attempt:
    plan: Plan
    round: Round | None = None
    unfitted: list[str] = field(default_factory=list)


def gold_of(batch: Batch) -> list[Gold]:
    """The gold that can speak for this batch. Rates concern only episodes that pass the gates."""
    passing = _population(batch).values("episode")
    gold = current_gold(batch.rubric).filter(episode__in=passing)
    return list(gold.select_related("episode", "judgment", "placement").order_by("pk"))


def plan_for(batch: Batch, gold: Sequence[Gold]) -> Plan:
    labelled = {one.episode.group or one.episode.content for one in gold}
    units = _population(batch).values_list("episode__group", "episode__content")
    unlabelled = {group or content for group, content in units} - labelled
    return plan_round(gold, batch.rubric, unlabelled_groups=len(unlabelled))


@transaction.atomic
def freeze_finished_prefix(batch: Batch, *, actor: User) -> None:
    """Experts take a batch in a keyed random order, so any finished prefix is a random draw.

    It ends where a panel first voted: from there on, experts see only what the panel left.
    """
    batch.rubric.project.lock()
    frozen = set(current_gold(batch.rubric).values_list("episode", flat=True))
    intakes = batch.intakes.filter(episode__replaced=False)
    intakes = intakes.filter(gates__in=[Intake.Gates.PASSED, Intake.Gates.UNMEASURED])
    judgments = []
    for intake in intakes.select_related("decision__judgment").order_by("position").iterator():
        decision = intake.decision
        if intake.episode_id in frozen:
            continue
        if intake.panel_id or decision is None or decision.decided_by != Decision.By.EXPERT:
            break
        assert decision.judgment is not None
        judgments.append(decision.judgment)
    freeze(judgments, rubric=batch.rubric, source="experts, in random order", actor=actor)


def try_round(batch: Batch, evaluators: Sequence[Evaluator], *, actor: User) -> Attempt:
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
    if versions:
        attempt.round = _open_once(batch, versions, gold)
    return attempt


@transaction.atomic
def _open_once(batch: Batch, versions: Sequence[EvaluatorVersion], gold: Sequence[Gold]) -> Round:
    """A round that is under way, or that had these very versions and gold, is not held again."""
    batch.rubric.project.lock()
    last = rounds_covering(batch.rubric, batch.population).last()
    if last and (last.record is None or is_repeat(last, versions, gold, batch.rubric)):
        return last
    return open_round(versions, gold, rubric=batch.rubric, population=batch.population)


def _population(batch: Batch) -> QuerySet[Intake]:
    intakes = batch.intakes if batch.rubric.rubric.gold.scope == "pool" else batch.rubric.intakes
    return intakes.filter(gates=Intake.Gates.PASSED, episode__replaced=False)
