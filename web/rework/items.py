"""The work list's entries, as the page, the files and the API all give them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from django.db.models import QuerySet
from pydantic import BaseModel, Field

from accounts.models import Project
from batches.facts import Facts
from batches.failures import failures_of
from batches.models import Intake, IntakeSummary, Repair
from batches.readers import Reader
from batches.rework.fixes import Fix
from batches.rework.proposals import propose
from batches.rework.queries import TO_DO, reworks_in, work_list
from judgments.models import RULINGS
from records.chunking import chunks
from rubrics.answers import Failure
from rubrics.schema import Rubric

AT_ONCE = 200
Status = Literal["open", "failed", "applying", "judging", "kept", "dropped"]


class StagedFailure(Failure):
    stage: str


class Redone(BaseModel):
    episode: str
    digest: str
    verdict: str


class WorkItem(BaseModel):
    episode: str
    digest: str = Field(description="Give it as `rework_of` in the reprocessed episode's metadata.")
    status: Status
    stage: str = Field(description="The first at which it failed.")
    failures: list[StagedFailure]
    note: str = Field(description="The customer's, if they ruled it Rework.")
    proposed: list[Fix] = Field(description="What Keepset would apply, if it is still to do.")
    deleting: list[Fix] = Field(description="Likely fixes that delete, which a person must tick.")
    redone: list[Redone]
    error: str = Field(description="Why the latest fix failed, if it did.")


def open_to(reader: Reader) -> QuerySet[IntakeSummary]:
    return work_list(reader.project).exclude(reader.hidden)


def summaries_to_list(
    project: Project, status: str | None = None, reader: Reader | None = None
) -> QuerySet[IntakeSummary]:
    summaries = (open_to(reader) if reader else work_list(project)).order_by("name", "pk")
    return summaries.filter(status=status) if status else summaries  # type: ignore[misc]


def every_item(
    project: Project, status: str | None = None, reader: Reader | None = None
) -> Iterator[WorkItem]:
    keys = list(keys_of(summaries_to_list(project, status, reader)))
    for some in chunks(keys, AT_ONCE):
        yield from items_for(some, project, reader)


def keys_of(summaries: QuerySet[Any]) -> QuerySet[IntakeSummary, tuple[int, Status, str]]:
    return summaries.values_list("pk", "status", "stage")


def items_for(
    keys: Sequence[tuple[int, Status, str]], project: Project, reader: Reader | None = None
) -> list[WorkItem]:
    if reader:
        reader.note_failures_shown([key[0] for key in keys])
    found = Intake.objects.select_related("episode", "decision__judgment")
    intakes = found.prefetch_related("rubric", "panel").in_bulk([key[0] for key in keys])
    redone = redone_from([intake.episode_id for intake in intakes.values()], project)
    repairs = Repair.objects.filter(intake__in=list(intakes)).order_by("pk")
    errors = dict(repairs.values_list("intake", "error"))
    items = []
    for pk, status, stage in keys:
        facts, episode = Facts(intakes[pk]), intakes[pk].episode
        failures = failures_of(facts)
        proposals = propose(episode.source, facts.assessment, failures) if status in TO_DO else []
        items.append(
            WorkItem(
                episode=episode.name,
                digest=episode.digest,
                status=status,
                stage=stage,
                failures=[_staged(failure, facts.rubric) for failure in failures],
                note=_note(facts.intake),
                proposed=[proposal.fix for proposal in proposals if proposal.ticked],
                deleting=[one.fix for one in proposals if one.likely and not one.ticked],
                redone=redone[episode.pk],
                error=errors.get(pk, ""),
            )
        )
    return items


def redone_from(originals: Sequence[int], project: Project) -> defaultdict[int, list[Redone]]:
    made = reworks_in(project).filter(episode__original__in=originals).order_by("episode")
    fields = ["episode__original", "episode__name", "episode__digest", "decision__verdict"]
    redone = defaultdict(list)
    for original, name, digest, verdict in made.values_list(*fields):
        redone[original].append(Redone(episode=name, digest=digest, verdict=verdict or "pending"))
    return redone


def _note(intake: Intake) -> str:
    word = intake.decision.judgment if intake.decision else None
    return word.answer.evidence if word and word.source in RULINGS else ""


def _staged(failure: Failure, rubric: Rubric) -> StagedFailure:
    reason = rubric.reason(failure.reason)
    return StagedFailure(**dict(failure), stage=reason.stage if reason else "capture")
