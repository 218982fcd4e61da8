"""Which episodes an export holds, and why each of the others stays out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Literal, get_args
from uuid import UUID

from django.db.models import Q, QuerySet
from pydantic import BaseModel, BeforeValidator, Field

from accounts.models import Project
from batches.counting import NOTHING, count_by_first
from batches.models import UNPROVED, Batch, Intake, IntakeSummary
from batches.queries import batches_of
from batches.rework.carrying import faulted_later
from batches.rework.versions import Versions, fixes_of
from batches.states import CURRENT, SHELVED
from exports.fixed import only_as_clips
from inputs.errors import Conflict, suggestion
from jobs.reading_once import read_once
from rubrics.answers import ShortText
from rubrics.schema import Severity

Names = Annotated[
    list[ShortText],
    Field(max_length=100),
    BeforeValidator(lambda given: given.split(",") if isinstance(given, str) else given),
]
KEPT = Q(verdict="keep")
UNPROVED_KEEP = KEPT & UNPROVED
AS_UNPROVED = "kept by a panel but unproved"
AS_CLIPS = "changed by a fix that HDF5 cannot take"
REMEDIES = {
    AS_UNPROVED: "A release would prove the panel's Keeps: run `keepset release`, or use the "
    "Release page. To export them as they are, give --include-unproved, or the filter `unproved`.",
    AS_CLIPS: "To get the fixed episodes, export their `Fixes` batches as clips.",
}


class Filters(BaseModel, extra="forbid"):
    batch: UUID | None = None
    task: ShortText = Field("", description="Only episodes whose instruction holds this text.")
    tags: Names = Field([], description="Only episodes with one of these tags.")
    without_tags: Names = []
    without_reasons: Names = Field([], description="Leave out episodes with such a failure.")
    severity: Literal["none", Severity] = Field("high", description="The gravest failure allowed.")
    different_jobs: bool = Field(False, description="Add sound episodes of another task.")
    pending: bool = Field(False, description="Add pending episodes, marked undecided.")
    unproved: bool = Field(False, description="Add a panel's Keeps that nothing proves yet.")


@dataclass(frozen=True)
class Selection:
    summaries: QuerySet[IntakeSummary]
    # What picks those out from their project's.
    condition: Q
    count: int
    undecided: int
    unproved: int
    # Each episode counts under the first cause that applies.
    left_out: dict[str, int]

    @property
    def unproved_left_out(self) -> int:
        """How many more would go in if they were proved, or asked for."""
        return self.left_out.get(AS_UNPROVED, 0)

    def describe(self) -> list[str]:
        return [f"Left out, {why}: {count:,}." for why, count in self.left_out.items()]

    def remedy(self) -> list[str]:
        """For the customer: how to get the Keeps that were left out."""
        return [remedy for why, remedy in REMEDIES.items() if why in self.left_out]


def batch_in(project: Project, public_id: UUID | None) -> Batch | None:
    batch = batches_of(project).filter(public_id=public_id).first() if public_id else None
    if public_id and not batch:
        raise Conflict("no_such_batch", "The project has no such batch.", field="batch")
    return batch


def summaries_of(project: Project, batch: Batch | None) -> QuerySet[IntakeSummary]:
    return project.summaries.filter(_within(batch), current=True)


def _within(batch: Batch | None) -> Q:
    """A batch's summaries, with those of its fixes in later batches."""
    return Q(batch=batch) | Q(pk__in=fixes_of(batch)) if batch else Q()


def reported_on(project: Project, batch: Batch | None) -> QuerySet[IntakeSummary]:
    """Those of `intakes_of`, so a batch that was judged again keeps its own report."""
    if batch is None:
        return summaries_of(project, None)
    return IntakeSummary.objects.filter(pk__in=intakes_of(project, batch).values("pk"))


def intakes_of(project: Project, batch: Batch | None) -> QuerySet[Intake]:
    if batch:
        ours = Q(batch=batch) | Q(pk__in=fixes_of(batch))
        return Intake.objects.filter(ours, episode__replaced=False)
    return Intake.objects.filter(CURRENT, rubric__project=project)


def vocabulary(project: Project) -> tuple[list[str], list[str]]:
    """The tags and the reasons of every version of the rubric."""
    rubrics = [version.definition for version in project.rubrics.all()]
    return (
        sorted({tag.id for rubric in rubrics for tag in rubric.tags}),
        sorted({reason.id for rubric in rubrics for reason in rubric.reasons}),
    )


def select(project: Project, filters: Filters, format: str | None = None) -> Selection:
    _ensure_known(project, filters)
    within = _within(batch_in(project, filters.batch))
    causes = dict(_exclusions(project, filters, format))
    kinds = [*causes.values(), ~KEPT, UNPROVED_KEEP]
    *out, undecided, unproved, others = count_by_first(project, within, kinds)
    left_out = {why: n for why, n in zip(causes, out, strict=True) if n}
    eligible = _eligible(within, causes.values())
    count = undecided + unproved + others
    return Selection(
        project.summaries.filter(eligible), eligible, count, undecided, unproved, left_out
    )


@read_once
def by_default(project: Project, batch: Batch | None) -> Q:
    """Among summaries: those that go into an export with no other filter."""
    return _eligible(_within(batch), dict(_exclusions(project, Filters(), None)).values())


def _eligible(within: Q, exclusions: Iterable[Q]) -> Q:
    return Q(within, *(~one for one in exclusions), current=True)


def select_some(project: Project, filters: Filters, format: str | None = None) -> Selection:
    selection = select(project, filters, format)
    if not selection.count:
        said = " ".join(
            ["There is no episode to export.", *selection.describe(), *selection.remedy()]
        )
        raise Conflict("nothing_selected", said + _where_it_went(project, filters))
    return selection


def _where_it_went(project: Project, filters: Filters) -> str:
    if not (batch := batch_in(project, filters.batch)):
        return ""
    moved = batch.intakes.filter(SHELVED).values("episode")
    now = Intake.objects.filter(~SHELVED, episode__in=moved)
    names = ", ".join(map(repr, sorted(set(now.values_list("batch__name", flat=True)))))
    return names and f" Episodes of this batch have been judged again, in {names}."


def _ensure_known(project: Project, filters: Filters) -> None:
    """Refuse a misspelt name, which would quietly let in what was meant to stay out."""
    tags, reasons = vocabulary(project)
    for field, known in (("tags", tags), ("without_tags", tags), ("without_reasons", reasons)):
        for name in getattr(filters, field):
            if name not in known:
                kind = "tag" if known is tags else "reason"
                said = f"The rubric has no {kind} {name!r}.{suggestion(name, known)}"
                raise Conflict(f"no_such_{kind}", said, field=field)


def _exclusions(project: Project, filters: Filters, format: str | None) -> Iterator[tuple[str, Q]]:
    yield "rejected or sent to rework", Q(verdict__in=["reject", "rework"])
    if filters.pending:
        yield "not measured yet", Q(verdict=IntakeSummary.PENDING, badness__isnull=True)
    else:
        yield "pending", Q(verdict=IntakeSummary.PENDING)
    # By their own ids, or else every summary's intake would be read.
    faulted = Intake.objects.filter(episode__in=faulted_later(project))
    yield "rejected in a later pass", Q(pk__in=faulted.values("pk"))
    if not filters.different_jobs:
        yield "of a different job", _different_job(project, asked_for=filters.tags)
    if filters.task:
        yield "by task", ~Q(task__icontains=filters.task)
    untagged = ~_holds("tags", filters.tags) if filters.tags else NOTHING
    yield "by tag", untagged | _holds("tags", filters.without_tags)
    yield "by reason", _holds("reasons", filters.without_reasons)
    gravest_first = [*get_args(Severity), "none"]
    yield "by severity", Q(severity__in=gravest_first[: gravest_first.index(filters.severity)])
    yield "replaced by another version", Q(pk__in=_doubles(project))
    if format == "hdf5":
        yield AS_CLIPS, Q(intake__episode__in=only_as_clips(project))
    # Last, so that it counts only those that a proof would let in.
    if not filters.unproved:
        yield AS_UNPROVED, UNPROVED_KEEP


def _doubles(project: Project) -> set[int]:
    """The summaries of the versions that no export holds, whatever its filters.

    Proved Keeps are chosen among first. Unproved ones, and then pending ones, displace none that
    has been chosen.
    """
    current, doubles, chosen = summaries_of(project, None), set[int](), set[int]()
    measured = Q(verdict=IntakeSummary.PENDING, badness__isnull=False)
    for rivals in (KEPT & ~UNPROVED, KEPT, KEPT | measured):
        versions = Versions(project, current.filter(rivals).exclude(pk__in=doubles))
        if not versions.originals:
            break
        versions.kept = chosen
        doubles |= versions.doubles()
        chosen = {one for one, summary in versions.summary_of.items() if summary not in doubles}
    return doubles


def _different_job(project: Project, asked_for: list[str]) -> Q:
    """By the rubric version under which each was judged."""
    found = NOTHING
    for version in project.rubrics.all():
        tags = {tag.id for tag in version.definition.tags if tag.different_job} - set(asked_for)
        found |= Q(batch__in=version.batches.values("pk")) & _holds("tags", tags)
    return found


def _holds(column: str, names: Iterable[str]) -> Q:
    return Q(NOTHING, *((f"{column}__contains", f"|{name}|") for name in names), _connector=Q.OR)
