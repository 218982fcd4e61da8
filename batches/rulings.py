"""A customer's own word on episodes. It outranks every other until it is lifted."""

from dataclasses import dataclass
from typing import get_args

from django.db import transaction
from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from accounts.models import Project, Role, User
from accounts.queries import roles_in
from batches import flow
from batches.facts import ADVANCE
from batches.models import FOR_EXPERTS, Decision, Intake
from batches.states import CURRENT, PENDING, State
from batches.unkeepable import unkeepable
from inputs.errors import Conflict
from jobs.actions import enqueue_each
from jobs.inserting import insert_for_each
from judgments.actions import Refused, ensure_valid
from judgments.models import RULINGS, Judgment, Source
from rubrics.answers import Answer, Verdict
from rubrics.models import RubricVersion

# A panel's decision that an expert is still to check, for gold or for a release.
SECOND_LOOK = Q(decision__decided_by=Decision.By.PANEL) & FOR_EXPERTS
WHY_NOT = (
    "An episode cannot be ruled on before it is measured, once it is replaced, "
    "or while it waits for an expert's blind check of the panel. "
    "One in which a stream has no data cannot be kept."
)


@dataclass(frozen=True)
class Ruled:
    count: int
    # Passed over: not measured yet, wait for an expert's blind check, or lack data to keep.
    left: int


@transaction.atomic
def overrule(intake: Intake, answer: Answer, *, actor: User) -> None:
    """Decide one episode. An abstention lifts the ruling that stands."""
    itself = Intake.objects.filter(pk=intake.pk)
    if not rulable(itself, intake.rubric.project, actor).exists():
        raise Conflict("not_yet", WHY_NOT)
    if answer.verdict == "abstain" and not _ruled(itself).exists():
        raise Conflict("no_ruling", "This episode has no ruling to lift.")
    if answer.verdict == "keep" and (why := unkeepable(itself).get(intake.pk)):
        raise Conflict("no_data", f"This episode cannot be kept, since a stream has no data. {why}")
    ensure_valid(answer, intake.episode, intake.rubric)
    intake.episode.judgments.create(
        rubric=intake.rubric,
        source=Source.OVERRULE,
        judge=str(actor.public_id),
        verdict=answer.verdict,
        content=answer.model_dump(mode="json"),
    )
    flow.advance(intake.pk)


@transaction.atomic
def decide_many(
    intakes: QuerySet[Intake], answer: Answer, *, project: Project, actor: User
) -> Ruled:
    """Rule on many. Each decision follows shortly, with its record. An abstention lifts rulings."""
    intakes = intakes.filter(rubric__project=project)
    for version in RubricVersion.objects.filter(pk__in=intakes.values("rubric")):
        if objections := answer.objections(version.definition, duration_s=0):
            raise Refused(*objections)
    if answer.verdict == "abstain":
        intakes = _ruled(intakes)
    total, now, judge = intakes.count(), timezone.now(), str(actor.public_id)
    if answer.verdict == "keep":
        intakes = intakes.exclude(pk__in=list(unkeepable(intakes)))
    count = insert_for_each(
        rulable(intakes, project, actor),
        Judgment,
        episode=F("episode"),
        rubric=F("rubric"),
        source=Source.BULK.value,
        judge=judge,
        verdict=answer.verdict,
        content=answer.model_dump(mode="json"),
        created_at=now,
    )
    made = Judgment.objects.filter(
        judge=judge, created_at=now, episode__intakes__rubric=F("rubric")
    )
    enqueue_each(ADVANCE, made, subject="episode__intakes", project=project.pk)
    return Ruled(count, total - count)


def rulable(intakes: QuerySet[Intake], project: Project, actor: User) -> QuerySet[Intake]:
    """Those that may be ruled on. Ruling on a panel's unheard audits could hide its misses."""
    uncounted = Q(audited=True, panel__isnull=False, audit=None)
    unheard = PENDING | Q(decision__decided_by=Decision.By.PANEL)
    audit = uncounted & (unheard | Q(decision__decided_by=Decision.By.EXPERT))
    measured = intakes.exclude(state=State.UNMEASURED)
    if Role.EXPERT in roles_in(project, actor):
        # Refusing only the audits would tell this expert which of their assignments are audits.
        measured = measured.exclude(Q(PENDING, panel__isnull=False) | SECOND_LOOK)
    return measured.filter(~audit, CURRENT)


def _ruled(intakes: QuerySet[Intake]) -> QuerySet[Intake]:
    """Those with a ruling, going by judgments, since a ruling on many precedes its decisions."""
    said = Judgment.objects.filter(
        episode=OuterRef("episode"), rubric__standard=OuterRef("rubric__standard")
    )
    last = said.filter(source__in=RULINGS).order_by("-pk").values("verdict")[:1]
    return intakes.alias(ruling=Subquery(last)).filter(ruling__in=get_args(Verdict))
