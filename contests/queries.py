from collections.abc import Sequence

from django.db.models import QuerySet

from contests import examples
from contests.models import Panel, Round
from contests.statistics.planner import Plan, plan
from evaluators.models import EvaluatorVersion
from evaluators.queries import is_installed
from reviews.models import Gold, Pool
from reviews.queries import current_gold
from rubrics.models import RubricVersion


def rounds_covering(rubric: RubricVersion, population: str) -> QuerySet[Round]:
    """The rounds, oldest first, whose result speaks for this batch under this rubric."""
    return Round.objects.filter(
        rubric__project=rubric.project_id,
        rubric__terms=rubric.terms,
        population__in=[population, ""],
    ).order_by("pk")


def members_of(panel: Panel) -> QuerySet[EvaluatorVersion]:
    return EvaluatorVersion.objects.filter(seats__panel=panel).defer("weights").order_by("pk")


def serving_panel(rubric: RubricVersion, population: str) -> Panel | None:
    rounds = rounds_covering(rubric, population)
    panel = Panel.objects.filter(round__in=rounds).order_by("pk").last()
    return panel if panel and not why_void(panel) else None


def why_void(panel: Panel) -> str | None:
    if not all(map(is_installed, members_of(panel))):
        return "An upgrade has changed the certified panel's code"
    sealed = Gold.objects.filter(rounds__round=panel.round_id, rounds__pool=Pool.SEALED)
    for old in sealed.exclude(successor=None).select_related("episode", "judgment"):
        rubric = panel.round.rubric
        new = current_gold(rubric).get(episode=old.episode).judgment.answer
        was = old.judgment.answer
        if (new.verdict, new.classes(rubric.rubric)) != (was.verdict, was.classes(rubric.rubric)):
            return "Gold that certified the panel has since been corrected"
    return None


def split(gold: Sequence[Gold], rubric: RubricVersion) -> tuple[list[Gold], list[Gold]]:
    """The ranking and the sealed gold for a new round. Retired gold ranks."""
    ranking = [one for one in gold if one.placement.pool in (Pool.RANKING, Pool.RETIRED)]
    sealed = [one for one in gold if one.placement.pool == Pool.SEALED]
    if rubric.rubric.gold.scope == "groups":
        seen = Gold.objects.filter(episode__project=rubric.project_id)
        seen = seen.exclude(placement__pool=Pool.SEALED).exclude(episode__group="")
        seen_groups = set(seen.values_list("episode__group", flat=True))
        sealed = [one for one in sealed if one.episode.group not in seen_groups]
    return ranking, sealed


def plan_round(
    gold: Sequence[Gold], rubric: RubricVersion, *, unlabelled_groups: int | None = None
) -> Plan:
    _, sealed = split(gold, rubric)
    return plan(
        [examples.example(one, examples.group_of(one), rubric) for one in sealed],
        examples.terms_for(rubric.rubric, examples.classes_for(gold, rubric.rubric)),
        labelled=sum(one.placement.pool != Pool.RETIRED for one in gold),
        unlabelled_groups=unlabelled_groups,
    )


def is_repeat(
    contest: Round,
    versions: Sequence[EvaluatorVersion],
    gold: Sequence[Gold],
    rubric: RubricVersion,
) -> bool:
    entered = set(contest.candidates.values_list("version", flat=True))
    frozen = set(contest.gold.values_list("gold", flat=True))
    return (contest.rubric_id, entered, frozen) == (
        rubric.pk,
        {version.pk for version in versions},
        {one.pk for pool in split(gold, rubric) for one in pool},
    )
