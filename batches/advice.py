"""Advice: an uncertified evaluator's judgments of a batch, for triage. It decides nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from accounts.models import User
from batches.advice_summaries import ADVISED as ADVISED
from batches.advice_summaries import gravity, note_all, sort_key
from batches.models import AdviceReading, AdviceSummary, Batch, Intake
from batches.queries import replaced_in, unreplaced_intakes
from episodes.models import Episode
from evaluators.actions import JUDGE, ask, ask_again
from evaluators.deferred.steering import set_deferred
from evaluators.models import EvaluatorVersion
from jobs.actions import resume_held
from judgments.models import Assignment, Judgment
from judgments.queries import assignments_for
from records.chunking import chunks
from records.statements import digest
from reviews.exposure import expose_all, unseen
from reviews.models import Gold, Pool
from rubrics.answers import Answer, Failure
from rubrics.schema import Rubric

FAILED = Q(verdict=AdviceSummary.ERROR)


@dataclass(frozen=True)
class Advice:
    """One ranked judgment. A page shows few, so each is parsed only when it is read."""

    rank: int
    judgment: Judgment
    rubric: Rubric

    @cached_property
    def answer(self) -> Answer:
        return self.judgment.answer

    @cached_property
    def failures(self) -> list[Failure]:
        """Gravest first."""
        found = self.answer.failures
        return sorted(found, key=lambda one: gravity(one.severity, one.reason, self.rubric))


@dataclass(frozen=True)
class Ranking:
    """One version's advice on a batch, worst first. It is read a few rows at a time."""

    summaries: QuerySet[AdviceSummary]
    rubric: Rubric
    project: int

    def __iter__(self) -> Iterator[Advice]:
        said = self.summaries.select_related("judgment__episode").defer("judgment__episode__files")
        return (Advice(rank, one.judgment, self.rubric) for rank, one in enumerate(said, 1))

    def of(self, digest: str) -> Advice | None:
        episode = Episode.objects.filter(project=self.project, digest=digest)
        return next(iter(self.among(self.summaries.filter(episode__in=episode).order_by())), None)

    def digest_at(self, rank: int) -> str | None:
        there = self.summaries.values("episode")[max(rank - 1, 0) : rank]
        return Episode.objects.filter(pk__in=there).values_list("digest", flat=True).first()

    def among(self, summaries: QuerySet[AdviceSummary]) -> list[Advice]:
        """A page of its summaries, each with its rank among them all."""
        chosen = {pk: bytes(place) for pk, place in summaries.values_list("pk", "sort_key")}
        if not chosen:
            return []
        first, last = min(chosen.values()), max(chosen.values())
        ahead = self.summaries.filter(sort_key__lt=first).count()
        between = self.summaries.filter(sort_key__range=(first, last)).values_list("pk", flat=True)
        ranks = {pk: rank for rank, pk in enumerate(between, ahead + 1) if pk in chosen}
        said = Judgment.objects.select_related("episode").in_bulk(chosen)
        return [Advice(rank, said[pk], self.rubric) for pk, rank in ranks.items()]


class Extent(NamedTuple):
    """What there is to read on a batch. Each new answer, and each replacement, changes it."""

    noted: int
    newest: int
    replaced: list[int]


@transaction.atomic
def advise(
    batch: Batch, version: EvaluatorVersion, *, blind: int | None = None, deferred: bool = False
) -> None:
    """Ask about what no gate has dropped, but for the first `blind` that experts will take.

    What has been answered is not asked again, unless the answer was an error. Sealed gold is
    left out: it has its verdict, and advice on it would spend it for every later version.
    `deferred` sends the calls through batch APIs, where the models have them.
    """
    batch.rubric.project.lock()
    if blind is not None:
        batch.blind = blind
        batch.save(update_fields=["blind"])
    _take_up_stopped(batch, version, deferred=deferred)
    episodes = [intake.episode for intake in still_to_advise(batch, version, blind=batch.blind)]
    ask(version, episodes, rubric=batch.rubric, then=ADVISED, subject=batch.pk, deferred=deferred)


def _take_up_stopped(batch: Batch, version: EvaluatorVersion, *, deferred: bool) -> None:
    """A new assignment would buy again the calls that a stopped one has made or is waiting for."""
    project, asked = (
        batch.rubric.project,
        assignments_for(ADVISED, batch.pk).filter(judge=version.digest),
    )
    wanted = still_to_advise(batch, version, blind=batch.blind).order_by().values("episode")
    later = asked.filter(episode=OuterRef("episode"), pk__gt=OuterRef("pk"))
    stopped = asked.filter(~Exists(later), state=Assignment.State.WITHDRAWN, episode__in=wanted)
    for some in chunks(list(stopped.order_by("position").values_list("pk", flat=True))):
        again = Assignment.objects.filter(pk__in=some)
        again.update(state=Assignment.State.OPEN)
        set_deferred(project, again, deferred)
        ask_again(again, project=project.pk)


def still_to_advise(batch: Batch, version: EvaluatorVersion, *, blind: int) -> QuerySet[Intake]:
    asked = assignments_for(ADVISED, batch.pk).filter(judge=version.digest)
    failed = Judgment.objects.filter(judge=version.digest, error__gt="", assignment__isnull=False)
    done = asked.exclude(pk__in=failed.values("assignment")).exclude(
        state=Assignment.State.WITHDRAWN
    )
    sealed = Gold.objects.filter(
        placement__project=batch.rubric.project_id, placement__pool=Pool.SEALED
    )
    return (
        advisable(batch)
        .exclude(episode__in=done.values("episode"))
        .exclude(pk__in=advisable(batch).values("pk")[:blind])
        .exclude(episode__in=sealed.values("episode"))
    )


def resume_all_but_advice() -> None:
    """Resume held calls, since a process that is starting may have a key that the last lacked."""
    advice = Assignment.objects.filter(then=ADVISED).values("pk")
    resume_held(among=~Q(task=JUDGE, subject__in=advice))


def advisable(batch: Batch) -> QuerySet[Intake]:
    passing = unreplaced_intakes(batch).filter(
        gates__in=[Intake.Gates.PASSED, Intake.Gates.UNKNOWN]
    )
    return passing.select_related("episode").order_by("position")


def advisers_of(batch: Batch) -> QuerySet[EvaluatorVersion]:
    """The versions that were asked for advice on a batch."""
    asked = assignments_for(ADVISED, batch.pk).filter(judge=OuterRef("digest"))
    return batch.rubric.project.versions.filter(Exists(asked)).defer("weights")


def unanswered(batch: Batch, version: EvaluatorVersion) -> int:
    asked = assignments_for(ADVISED, batch.pk).filter(judge=version.digest)
    return asked.filter(state__in=[Assignment.State.OPEN, Assignment.State.PAUSED]).count()


def has_seen_advice(batch: Batch, version: EvaluatorVersion, person: User) -> bool:
    """Whether it has given some, and they have seen advice on all those episodes."""
    extent, said = _extent(batch, note_all(batch)), _latest(batch, version)
    reading = AdviceReading.objects.filter(
        batch=batch, version=version, person=person, extent=digest(extent)
    )
    return said.exists() and (reading.exists() or not unseen(person, said.exclude(FAILED)).exists())


def show_advice(batch: Batch, version: EvaluatorVersion, *, to: User) -> Ranking:
    """The only way to read advice, worst first, since it notes who has read it.

    The whole batch counts as seen. If only the episodes that someone opened did, held-out gold
    would lose just the ones that the adviser doubts.
    """
    extent = _extent(batch, note_all(batch))
    # An answer that comes later has not been noted as seen, so it waits for the next reading.
    summaries = _latest(batch, version).exclude(pk__gt=extent.newest)
    whose: dict[str, Any] = {"batch": batch, "version": version, "person": to}
    if not AdviceReading.objects.filter(**whose, extent=digest(extent)).exists():
        expose_all(to, summaries.exclude(FAILED))
        if _extent(batch, extent.noted) == extent:
            AdviceReading.objects.update_or_create(**whose, defaults={"extent": digest(extent)})
    return Ranking(summaries.order_by("sort_key"), batch.rubric.definition, batch.rubric.project_id)


def _latest(batch: Batch, version: EvaluatorVersion) -> QuerySet[AdviceSummary]:
    """The latest try on each episode."""
    summaries = batch.advice.filter(version=version, latest=True)
    return summaries.exclude(episode__in=replaced_in([batch]))


def _extent(batch: Batch, noted: int) -> Extent:
    newest = batch.advice.aggregate(pk=Max("pk", default=0))["pk"]
    replaced = replaced_in([batch]).values_list("intake__episode", flat=True)
    return Extent(noted, newest, sorted(replaced))


def ranked(judgments: Iterable[Judgment], rubric: Rubric) -> list[Advice]:
    in_order = sorted(judgments, key=lambda judgment: sort_key(judgment, rubric))
    return [Advice(rank, judgment, rubric) for rank, judgment in enumerate(in_order, 1)]
