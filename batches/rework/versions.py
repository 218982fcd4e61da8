"""Telling a recording's versions apart, so that it is exported and counted once."""

from collections import defaultdict
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from django.db.models import BooleanField, ExpressionWrapper, OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import GreaterThan

from accounts.models import Project
from batches.models import Batch, Intake, IntakeSummary, Repair
from batches.rework.carrying import faulted_later
from batches.rework.queries import linked_in
from batches.states import CURRENT, UNSHELVED
from episodes.models import Episode
from episodes.passes import IS_PASS
from jobs.planning import among, unindexed
from jobs.reading_once import read_once


class Link(NamedTuple):
    episode: int
    original: int
    fix: int | None
    root: str
    is_pass: bool


@read_once
def _links(project: Project) -> list[Link]:
    is_pass = ExpressionWrapper(IS_PASS, BooleanField())
    rows = linked_in(project).values_list("pk", "original", "made_by", "root", is_pass)
    return list(map(Link._make, rows))


@read_once
def _related(project: Project) -> QuerySet[Intake, Any]:
    """The ids of the intakes whose episodes have an original, or are one."""
    made = Episode.objects.filter(unindexed(Q(project=project)), original__gt=0)
    return Intake.objects.filter(
        episode__in=made.values("pk").union(made.values("original"))
    ).values("pk")


class Versions:
    """Those episodes among some summaries that have an original, or are one."""

    def __init__(self, project: Project, summaries: QuerySet[IntakeSummary]) -> None:
        self._project, links = project, _links(project)
        self.originals = {link.episode: link.original for link in links}
        # The parts of a split share one: their fix, or else the dataset that brought them.
        self.makings = {link.episode: link.fix or link.root for link in links}
        # Those that are a later pass of their original.
        self.passes = {link.episode for link in links if link.is_pass}
        summaries = among(summaries, _related(project)) if links else summaries.none()
        rows = summaries.values_list("intake__episode", "pk", "verdict")
        self.summary_of = {episode: pk for episode, pk, _ in rows}
        self.kept = {episode for episode, _, verdict in rows if verdict == "keep"}
        self.pending = {one for one, _, verdict in rows if verdict == IntakeSummary.PENDING}

    def doubles(self) -> set[int]:
        """The summaries to leave out. A remake replaces its original, unless only that is kept."""
        out: set[int] = set()
        for episode in self.summary_of:
            ancestors = self._ancestors(episode)
            waits = episode not in self.kept and ancestors & self.kept
            out |= {episode} if waits else ancestors
        return self._summaries_beside(self.summary_of.keys() - out)

    def redone(self) -> set[int]:
        """The summaries that repeat a recording which another version stands for.

        An original stands for its fixes. Of its passes, the newest kept one stands for all, or
        else the newest that is decided.
        """
        kept = self.kept - faulted_later(self._project) if self.passes else self.kept
        best_last = sorted(
            self.summary_of, key=lambda one: (one in kept, one not in self.pending, one)
        )
        standing = {self._first_pass(one): one for one in best_last}
        return self._summaries_beside(
            {one for first, one in standing.items() if not self._is_remade(first, standing.keys())}
        )

    def _first_pass(self, episode: int) -> int:
        while episode in self.passes:
            episode = self.originals[episode]
        return episode

    def _is_remade(self, episode: int, first_passes: Container[int]) -> bool:
        return any(self._first_pass(one) in first_passes for one in self._ancestors(episode))

    def _summaries_beside(self, episodes: set[int]) -> set[int]:
        """Where an original was redone in several ways, one stays: a kept one, then the newest."""
        ways: dict[int, dict[int | str, set[int]]] = defaultdict(lambda: defaultdict(set))
        for episode in episodes:
            for step in self._steps(episode):
                ways[self.originals[step]][self.makings[step]].add(episode)
        for original in sorted(ways):
            rivals = [left for way in ways[original].values() if (left := way & episodes)]
            rivals.sort(key=lambda way: (bool(way & self.kept), max(way)))
            for way in rivals[:-1]:
                episodes -= way
        return {summary for episode, summary in self.summary_of.items() if episode not in episodes}

    def _ancestors(self, episode: int) -> set[int]:
        return {self.originals[step] for step in self._steps(episode)} - {episode}

    def _steps(self, episode: int) -> Iterator[int]:
        """The episode and its ancestors, but for the first."""
        seen = set()
        while episode in self.originals and episode not in seen:
            seen.add(episode)
            yield episode
            episode = self.originals[episode]


def lost_at_first() -> Subquery:
    """For a summary, the seconds that the first decided of its earlier passes lost, or null."""
    earlier = IntakeSummary.objects.filter(
        intake__episode__project=OuterRef("project"),
        intake__episode__footage=OuterRef("intake__episode__footage"),
        intake__episode__lt=OuterRef("intake__episode"),
        intake__state__in=UNSHELVED,
    ).exclude(verdict=IntakeSummary.PENDING)
    return Subquery(earlier.order_by("intake__episode").values("lost_s")[:1])


def won_back(project: Project) -> Q:
    """Among summaries: the kept passes of footage that was lost at first."""
    passes = linked_in(project).filter(IS_PASS)
    if not passes.exists():
        return Q(pk__in=[])
    theirs = Intake.objects.filter(episode__in=passes).values("pk")
    return Q(Q(pk__in=theirs), GreaterThan(lost_at_first(), 0), verdict="keep")


def fixes_of(batch: Batch) -> list[int]:
    """The intakes of what Keepset's fixes made from a batch's episodes, and from those in turn."""
    repairs = Repair.objects.filter(project=batch.rubric.project_id, results__isnull=False)
    first = repairs.filter(
        intake__episode__intakes__batch=batch, intake__episode__intakes__state__in=UNSHELVED
    )
    made: set[int] = set()
    generation = set(first.values_list("results", flat=True))
    while generation:
        made |= generation
        later = repairs.filter(intake__episode__in=generation)
        generation = set(later.values_list("results", flat=True)) - made
    intakes = Intake.objects.filter(CURRENT, episode__in=made)
    return list(intakes.values_list("pk", flat=True))
