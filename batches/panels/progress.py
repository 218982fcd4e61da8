"""Whether a qualifying round is due, and how far a project is from its first."""

from dataclasses import dataclass
from enum import Enum, auto
from math import ceil
from typing import Any

from django.db.models import Q, QuerySet

from accounts.models import Project
from batches.models import Decision, IntakeSummary
from batches.panels.held_back import held_back_answers, shortfall_of
from batches.panels.shortlist import builders_versions, shortlist_of
from batches.queries import batches_of
from batches.stored_totals import grouped, rows_with
from contests.answers import ADVANCE
from contests.entries import may_go_on
from contests.models import Panel, Round
from contests.queries import current_panel, last_panel, members_of, reads_other_words, rounds_under
from contests.seating import seating
from contests.statistics.qualifying import LEAST_EXAMPLES, is_due
from evaluators.queries import reads_words
from jobs.prepared import compiled
from judgments.queries import assignments_for, seen
from rubrics.models import RubricVersion
from rubrics.schema import RANKING_SHARE


@dataclass(frozen=True)
class Progress:
    labels: int
    # Each batch counts once when it comes, and again when it is finished.
    batches: int


class Due(Enum):
    FIRST = auto()
    GOLD_GREW = auto()
    NEW_EVALUATORS = auto()
    PANEL_CHANGED = auto()
    # An upgrade, an erasure or a clarification has changed a version that held a seat.
    SUCCESSION = auto()

    @property
    def waits_for_gold(self) -> bool:
        """A successor needs no more gold than was there for the version that it follows."""
        return self != Due.SUCCESSION


@dataclass(frozen=True)
class Readiness:
    # The held-back examples that are lacking, by class and for `GOLD_KEEPS`.
    lacking: dict[str, int]
    # The labels that are likely to bring them. None while a stratum has no example to go by.
    labels: int | None


def progress_of(project: Project) -> Progress:
    by_people = [Decision.By.EXPERT, Decision.By.IMPORT]
    kinds = _kinds(project.pk)
    labels = sum(n for _, who, _, n in kinds if who in by_people)
    unfinished = {batch for batch, _, verdict, _ in kinds if verdict == IntakeSummary.PENDING}
    return Progress(labels, 2 * batches_of(project).count() - len(unfinished))


@compiled
def _kinds(project: Any) -> QuerySet[Any, tuple[Any, ...]]:
    return grouped(rows_with(project), "batch", "decided_by", "verdict")


def opens_sealed(rubric: RubricVersion) -> bool:
    """False while sealed gold is saved for a contest, or for evaluators that clear the bars."""
    contests = Round.objects.filter(rubric__project=rubric.project_id, record=None).exclude(name="")
    if shortlist_of(rubric.project).saves_sealed or contests.exists():
        return False
    last = rounds_under(rubric).exclude(record=None).order_by("record_id").last()
    if last is None or last.qualifying or last.state != Round.State.NOBODY_QUALIFIED:
        return True
    return has_opened_sealed(last) or not is_of_shortlist(last)


def has_opened_sealed(held: Round) -> bool:
    return seen(assignments_for(ADVANCE, held.pk)).exists()


def is_of_shortlist(held: Round) -> bool:
    """Whether the project's evaluators are still those that it had when a round opened."""
    changed_at = shortlist_of(held.rubric.project).changed_at
    return not changed_at or changed_at < held.created_at


def last_choice(rubric: RubricVersion) -> Round | None:
    """The last round that seated a panel, or tried to qualify one."""
    ended = rounds_under(rubric).filter(Q(qualifying=True) | Q(state=Round.State.CERTIFIED))
    return ended.exclude(record=None).select_related("rubric").order_by("record_id").last()


def why_due(rubric: RubricVersion, progress: Progress) -> Due | None:
    last = last_choice(rubric)
    if last is None:
        return Due.FIRST
    if _needs_successors(last, rubric):
        return Due.SUCCESSION
    if (panel := last_panel(rubric)) and _has_changed(panel, since=last):
        return Due.PANEL_CHANGED
    if not is_of_shortlist(last):
        return Due.NEW_EVALUATORS
    # A certificate that covers later batches is worth more than a better estimate.
    if panel and current_panel(rubric) and _covers_later_batches(panel, rubric):
        return None
    passed = progress.batches != last.batches_then
    if progress.labels > (then := last.labels_then or 0):
        return Due.GOLD_GREW if is_due(then, progress.labels, batch_has_passed=passed) else None
    return None


def readiness(rubric: RubricVersion) -> Readiness:
    """What the first qualifying round still waits for."""
    sealed = opens_sealed(rubric)
    answers = held_back_answers(rubric, opens_sealed=sealed, until_enough=True)
    lacking = shortfall_of(answers, rubric)
    share = (1 - rubric.definition.gold.training_share) * (1 if sealed else RANKING_SHARE)
    rarest = LEAST_EXAMPLES - max(lacking.values(), default=0)
    if not (rarest and share):
        return Readiness(lacking, None)
    return Readiness(lacking, ceil((LEAST_EXAMPLES - rarest) * len(answers) / rarest / share))


def _needs_successors(last: Round, rubric: RubricVersion) -> bool:
    entered = list(last.versions.defer("weights") if last.qualifying else members_of(last.panel))
    reworded = last.rubric.definition.standard != rubric.definition.standard
    outdated = [one for one in entered if not may_go_on(one) or (reworded and reads_words(one))]
    newcomers = set(builders_versions(rubric)) - set(entered)
    seated = Panel.objects.filter(round__in=rounds_under(rubric))
    return bool(outdated or (newcomers and last.qualifying)) and seated.exists()


def _has_changed(panel: Panel, *, since: Round) -> bool:
    assert since.record_id is not None
    changes = [record.pk for record in seating(panel).changes]
    changes += panel.voidings.values_list("record", flat=True)
    return max(changes, default=0) > since.record_id


def _covers_later_batches(panel: Panel, rubric: RubricVersion) -> bool:
    for_one_batch = panel.round.population or panel.lacks_sessions
    has_changed = seating(panel).changes or reads_other_words(panel, rubric)
    return bool(panel.certificate) and not (for_one_batch or has_changed)
