"""The gold on which a batch can be certified, and whether it is enough."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Coalesce, NullIf

from accounts.models import User
from batches.gold import freeze_finished_prefix
from batches.models import Batch, Intake
from batches.queries import batches_of
from contests.actions import close_contest
from contests.examples import UNREAD, group_of
from contests.models import Round
from contests.queries import plan_round
from contests.statistics.planner import Plan
from jobs.prepared import fetched
from reviews.models import Gold, Pool
from reviews.queries import current_gold


def gold_of(batch: Batch, *, light: bool = False) -> list[Gold]:
    """The gold that can speak for this batch. Rates concern only episodes that pass the gates."""
    passing = _population(batch).filter(episode=OuterRef("episode"))
    drawn = Q(random=True) | Q(placement__pool=Pool.TRAINING)
    gold = current_gold(batch.rubric).filter(Exists(passing), drawn)
    gold = gold.select_related("episode", "judgment", "placement").order_by("pk")
    # Planning needs nothing of what only judging an episode does.
    return fetched(gold.defer(*UNREAD) if light else gold)


def batch_of(contest: Round) -> Batch:
    """The batch whose gold a round is held on. In groups scope, any of the rubric's will do.

    It may since have moved to another version of the same standard.
    """
    rubric = contest.rubric
    batches = batches_of(rubric.project).filter(rubric__standard=rubric.standard)
    if contest.population:
        batches = batches.filter(population=contest.population)
    remoteness = Case(
        When(rubric=rubric, then=0), When(rubric__terms=rubric.terms, then=1), default=2
    )
    return batches.order_by(remoteness, "-rubric__chosen_at", "pk")[0]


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


def close_round(contest: Round, *, actor: User | None, drop_side_alone: bool = False) -> None:
    """Freeze what experts have finished, and close the contest on all of its batch's gold."""
    batch = batch_of(contest)
    freeze_finished_prefix(batch, actor=actor)
    close_contest(contest, gold_of(batch), drop_side_alone=drop_side_alone)


def _population(batch: Batch) -> QuerySet[Intake]:
    rubric = batch.rubric
    alike = Intake.objects.filter(rubric__project=rubric.project_id, rubric__terms=rubric.terms)
    intakes = batch.intakes.all() if rubric.definition.gold.scope == "pool" else alike
    return intakes.filter(gates=Intake.Gates.PASSED, episode__replaced=False)
