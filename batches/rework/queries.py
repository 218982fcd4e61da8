"""The work list, and what is proposed for an episode on it."""

from django.db.models import Case, Q, QuerySet, Value, When

from accounts.models import Project, User
from batches.advice import ADVISED
from batches.facts import Facts
from batches.failures import failures_of
from batches.models import Intake, IntakeSummary, Repair
from batches.rework.proposals import Proposal, propose
from batches.states import PENDING, SHELVED, State
from episodes.models import Episode
from evaluators.annotations import Annotation
from evaluators.models import Annotated

STATUSES = {
    "open": "To do",
    "failed": "Fix failed",
    "applying": "Being fixed",
    "judging": "Being judged",
    "kept": "Redone and kept",
    "dropped": "Redone, not kept",
}
TO_DO = ("open", "failed")


def work_list(project: Project) -> QuerySet[IntakeSummary]:
    """Each with its `status`. One that was reprocessed in place stays, to show how that fared."""
    made = reworks_in(project)

    def redone(*how: Q) -> Q:
        return Q(intake__episode__in=made.filter(*how).values("episode__original"))

    def repairs(*states: str) -> Q:
        return Q(pk__in=project.repairs.filter(state__in=states).values("intake"))

    status = Case(
        When(repairs(*Repair.UNDER_WAY), then=Value("applying")),
        When(redone(PENDING), then=Value("judging")),
        When(redone(Q(decision__verdict="keep")), then=Value("kept")),
        When(redone(), then=Value("dropped")),
        When(repairs(Repair.State.FAILED), then=Value("failed")),
        default=Value("open"),
    )
    listed = Q(current=True) | (~Q(intake__state=State.SHELVED) & redone())
    return project.summaries.filter(listed, verdict="rework").annotate(status=status)


def reworks_in(project: Project) -> QuerySet[Intake]:
    return Intake.objects.filter(~SHELVED, episode__in=linked_in(project))


def linked_in(project: Project) -> QuerySet[Episode]:
    """Those that have an original, found without reading the others."""
    return project.episodes.filter(pk__in=Episode.objects.filter(original__gt=0))


def proposals_for(facts: Facts, reader: User | None = None) -> list[Proposal]:
    """The fixes to propose. Advice counts only for a reader who has seen it, to keep them blind."""
    annotation = _annotation_seen(facts.intake, reader) if reader else None
    return propose(facts.intake.episode.source, facts.assessment, failures_of(facts), annotation)


def _annotation_seen(intake: Intake, reader: User) -> Annotation | None:
    latest = Annotated.objects.filter(
        judgment__episode=intake.episode_id,
        judgment__assignment__then=ADVISED,
        judgment__episode__exposures__person=reader,
        successor=None,
    ).last()
    return latest.annotation if latest else None
