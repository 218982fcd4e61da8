"""A customer's own word on episodes. It outranks every other until it is lifted."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q, QuerySet

from accounts.models import Project, User
from batches import flow
from batches.facts import ADVANCE
from batches.models import Decision, Intake
from inputs.errors import Conflict
from jobs.actions import owe
from judgments.actions import Refused, ensure_valid
from judgments.models import Judgment, Source
from reviews.models import Review
from rubrics.answers import Answer
from rubrics.models import RubricVersion


@dataclass(frozen=True)
class Ruled:
    count: int
    # Passed over, since they are not measured yet, or wait for an expert's blind check.
    left: int


@transaction.atomic
def overrule(intake: Intake, answer: Answer, *, actor: User) -> None:
    """Decide one episode. An abstention lifts the ruling that stands."""
    if not rulable(Intake.objects.filter(pk=intake.pk)).exists():
        raise Conflict(
            "not_yet",
            "This episode cannot be ruled on now: it is not measured yet, has been replaced, "
            "or waits for an expert's blind check.",
        )
    ensure_valid(answer, intake.episode, intake.rubric)
    _judgment(intake.episode_id, intake.rubric_id, answer, Source.OVERRULE, actor).save()
    flow.advance(intake.pk)


@transaction.atomic
def decide_many(
    intakes: QuerySet[Intake], answer: Answer, *, project: Project, actor: User
) -> Ruled:
    """The decisions follow shortly, each with a record of its own. An abstention lifts rulings."""
    intakes = intakes.filter(rubric__project=project)
    for version in RubricVersion.objects.filter(pk__in=intakes.values("rubric")):
        if objections := answer.objections(version.rubric, duration_s=0):
            raise Refused(*objections)
    rows = list(rulable(intakes).values_list("pk", "episode", "rubric"))
    left = intakes.count() - len(rows)
    Judgment.objects.bulk_create(
        (_judgment(episode, rubric, answer, Source.BULK, actor) for _, episode, rubric in rows),
        batch_size=500,
    )
    owe(ADVANCE, [pk for pk, _, _ in rows], project=project.pk)
    return Ruled(len(rows), left)


def rulable(intakes: QuerySet[Intake]) -> QuerySet[Intake]:
    """A customer who could settle a panel's audits unheard could hide its misses."""
    uncounted = Q(audited=True, panel__isnull=False, audit=None)
    unheard = Q(decision=None) | Q(decision__decided_by=Decision.By.PANEL)
    checking = unheard & Q(sent_for=Review.Purpose.SPOT_CHECK, panel__isnull=False)
    audit = uncounted & (unheard | Q(decision__decided_by=Decision.By.EXPERT))
    measured = intakes.exclude(gates=Intake.Gates.UNMEASURED)
    return measured.filter(~checking, ~audit, shelved=False, episode__replaced=False)


def _judgment(episode: int, rubric: int, answer: Answer, source: Source, actor: User) -> Judgment:
    return Judgment(
        episode_id=episode,
        rubric_id=rubric,
        source=source,
        judge=str(actor.public_id),
        verdict=answer.verdict,
        content=answer.model_dump(mode="json"),
    )
