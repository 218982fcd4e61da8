"""A customer confirms fixes. Jobs then apply them."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet

from accounts.models import Project, User
from batches.facts import Facts
from batches.models import Intake, IntakeSummary, Repair
from batches.rework.fixes import FIXES, Fix, pieces_of
from batches.rework.queries import TO_DO
from batches.rulings import overrule
from batches.states import CURRENT, State, is_current
from episodes.lineage import made_from
from inputs.errors import Conflict
from jobs.actions import enqueue
from rubrics.answers import Answer

APPLY = "repair.apply"
APPLY_DELETING = "repair.apply_deleting"


@transaction.atomic
def confirm(intake: Intake, fixes: Sequence[Fix], *, actor: User) -> Repair:
    project = intake.rubric.project
    project.lock()
    intake.refresh_from_db()
    if why := why_not_now(intake):
        raise Conflict("not_now", why)
    pieces_of(intake.episode.source, fixes, Facts(intake).assessment.duration_s or 0)
    if may_be_kept(intake):
        # Otherwise the original and its copy could both be trained on.
        overrule(intake, Answer(verdict="rework", evidence="Replaced by a fix."), actor=actor)
    stored = FIXES.dump_python(list(fixes), mode="json")
    repair = project.repairs.create(intake=intake, fixes=stored, confirmed_by=actor)
    enqueue(APPLY, [repair.pk], project=project.pk)
    return repair


@transaction.atomic
def confirm_proposals(
    summaries: QuerySet[IntakeSummary], *, project: Project, actor: User, deleting: bool
) -> int:
    """Queue the proposed fixes of these entries of the work list. Each job works out its own.

    Fixes that delete are among them only if `deleting`.
    """
    project.lock()
    to_do = summaries.filter(project=project, status__in=TO_DO)  # type: ignore[misc]
    repairs = Repair.objects.bulk_create(
        (
            Repair(project=project, intake_id=intake, confirmed_by=actor)
            for intake in to_do.order_by("pk").values_list("pk", flat=True)
        ),
        batch_size=500,
    )
    enqueue(
        APPLY_DELETING if deleting else APPLY, [repair.pk for repair in repairs], project=project.pk
    )
    return len(repairs)


def may_be_kept(intake: Intake) -> bool:
    return intake.decision is None or intake.decision.verdict == "keep"


def why_not_now(intake: Intake) -> str | None:
    if not is_current(intake.state):
        return "This episode has been replaced by a later import."
    if intake.state == State.UNMEASURED:
        return "This episode has not been measured yet."
    if Repair.objects.filter(intake__episode=intake.episode, state__in=Repair.UNDER_WAY).exists():
        return "This episode is being fixed."
    made = Intake.objects.filter(CURRENT, episode__in=list(made_from(intake.episode)))
    if remake := made.exclude(decision__verdict__in=["rework", "reject"]).first():
        return (
            f"This episode has been redone as {remake.episode.name}. "
            "Reject that one first, so that both are not trained on."
        )
    return None
