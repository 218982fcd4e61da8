"""Held-back gold: every label outside the training pool, weighted by how it came to be made."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from batches.clocks import share_at
from batches.gold import freeze_finished_prefix
from batches.models import Batch, Intake
from batches.states import CURRENT
from contests.examples import classes_among, classes_in
from contests.statistics.consensus import VERDICTS
from contests.statistics.qualifying import Label, shortfall
from judgments.models import Judgment
from reviews.exposure import advised
from reviews.gold import drawn_pool, freeze, pool_of, retire
from reviews.models import Gold, Pool, Review
from reviews.queries import current_gold
from rubrics.answers import Answer
from rubrics.models import RubricVersion

Purpose = Review.Purpose
# Not recalls, nor episodes that the customer had experts take first.
USABLE = Q(random=True) | Q(purpose__in=[Purpose.NO_CONSENSUS, Purpose.RESERVED, Purpose.RELEASE])


def passing_gold(rubric: RubricVersion) -> QuerySet[Gold]:
    """The gold of all a project's batches. Rates concern only episodes that pass the gates."""
    passing = _passing(rubric).filter(episode=OuterRef("episode"))
    gold = current_gold(rubric).filter(Exists(passing))
    return gold.select_related("episode", "judgment", "placement").order_by("pk")


def lacking(rubric: RubricVersion, *, opens_sealed: bool) -> dict[str, int]:
    """How many more held-back examples qualifying waits for, by stratum. It freezes nothing."""
    answers = held_back_answers(rubric, opens_sealed=opens_sealed, until_enough=True)
    return shortfall_of(answers, rubric)


def shortfall_of(answers: list[Answer], rubric: RubricVersion) -> dict[str, int]:
    classes = classes_among(answers, rubric.definition)
    labels = (Label(one.verdict, classes_in(one, rubric.definition, classes)) for one in answers)
    return shortfall(labels, classes)


def held_back_answers(
    rubric: RubricVersion, *, opens_sealed: bool, until_enough: bool = False
) -> list[Answer]:
    """What held-back gold says, with the labels that freezing would add to it.

    `until_enough` leaves those labels unread if the gold alone lacks nothing.
    """
    pools = _pools(opens_sealed)
    frozen = passing_gold(rubric).filter(placement__pool__in=pools)
    said = list(map(Answer.model_validate, frozen.values_list("judgment__content", flat=True)))
    if until_enough and not shortfall_of(said, rubric):
        return said
    return said + [
        one.answer for one in _unfrozen(rubric) if drawn_pool(one.episode, rubric) in pools
    ]


@transaction.atomic
def freeze_all(rubric: RubricVersion, *, opens_sealed: bool) -> None:
    """Make gold of the labels that are not yet, and of random draws first.

    Only a random draw may be sealed, so the others are retired at once, or else left for later.
    """
    rubric.project.lock()
    labelled = _passing(rubric).filter(Exists(_reviews().filter(episode=OuterRef("episode"))))
    for batch in Batch.objects.filter(pk__in=labelled.values("batch")):
        freeze_finished_prefix(batch, actor=None)
    # In groups scope a session's labels stand for one another, so none may be missing from a draw.
    retires = opens_sealed and rubric.definition.gold.scope == "pool"
    rest = [j for j in _unfrozen(rubric) if retires or pool_of(j.episode, rubric) != Pool.SEALED]
    source = "experts, in escalations and releases"
    frozen = freeze(rest, rubric=rubric, source=source, actor=None, random=False)
    retire(one for one in frozen if one.placement.pool == Pool.SEALED)


def weighted_gold(rubric: RubricVersion, *, opens_sealed: bool) -> dict[Gold, float]:
    """Each piece of held-back gold, with one over the chance that experts would see its episode."""
    gold = passing_gold(rubric).filter(placement__pool__in=_pools(opens_sealed))
    automatic = _passing(rubric).filter(
        panel_verdict__in=VERDICTS, episode__in=gold.values("episode")
    )
    weights = {}
    for episode, clock, *levels in automatic.values_list(
        "episode", "clock", "batch__fresh_level", "delivery__level"
    ):
        if 0 < clock <= (level := max(one or 0 for one in levels)):
            weights[episode] = 1 / share_at(level)
    light = gold.defer("episode__description", "episode__files")
    return {one: weights.get(one.episode_id, 1) for one in light}


def _pools(opens_sealed: bool) -> list[Pool]:
    return [Pool.RANKING, Pool.RETIRED, *([Pool.SEALED] if opens_sealed else [])]


def _passing(rubric: RubricVersion) -> QuerySet[Intake]:
    return Intake.objects.filter(
        CURRENT,
        rubric__project=rubric.project_id,
        rubric__standard=rubric.standard,
        gates=Intake.Gates.PASSED,
    )


def _reviews() -> QuerySet[Review]:
    """The settled reviews whose outcome could be gold, of episodes that have none."""
    gold = Gold.objects.filter(episode=OuterRef("episode"), standard=OuterRef("rubric__standard"))
    return Review.objects.filter(USABLE, ~Exists(gold), outcome__isnull=False)


def _unfrozen(rubric: RubricVersion) -> list[Judgment]:
    """The labels that decide their episodes and could be gold, but for those that advice swayed."""
    decides = _passing(rubric).filter(
        episode=OuterRef("episode"), decision__judgment=OuterRef("outcome")
    )
    reviews = _reviews().filter(Exists(decides), rubric__project=rubric.project_id)
    said = Judgment.objects.filter(pk__in=reviews.values("outcome")).select_related("episode")
    labels = list(said.defer("episode__description", "episode__files").order_by("pk"))
    swayed = advised(labels, importer=None) if labels else set()
    return [one for one in labels if one.pk not in swayed]
