"""Telling a recording's versions apart, so that it is exported and counted once."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import Q, QuerySet

from accounts.models import Project
from batches.models import Batch, Intake, IntakeSummary, Repair
from batches.rework.queries import linked_in
from batches.states import CURRENT, UNSHELVED


class Versions:
    """Those episodes among some summaries that have an original, or are one."""

    def __init__(self, project: Project, summaries: QuerySet[IntakeSummary]) -> None:
        made = linked_in(project)
        self.originals: dict[int, int] = {}
        # The parts of a split share one: their fix, or else the dataset that brought them.
        self.makings: dict[int, int | str] = {}
        for episode, original, fix, root in made.values_list("pk", "original", "made_by", "root"):
            self.originals[episode], self.makings[episode] = original, fix or root
        related = Intake.objects.filter(
            Q(episode__in=made.values("pk")) | Q(episode__in=made.values("original"))
        )
        summaries = (
            summaries.filter(pk__in=related.values("pk")) if self.originals else summaries.none()
        )
        rows = summaries.values_list("intake__episode", "pk", "verdict")
        self.summary_of = {episode: pk for episode, pk, _ in rows}
        self.kept = {episode for episode, _, verdict in rows if verdict == "keep"}

    def doubles(self) -> set[int]:
        """The summaries to leave out. A remake replaces its original, unless only that is kept."""
        out: set[int] = set()
        for episode in self.summary_of:
            ancestors = self._ancestors(episode)
            waits = episode not in self.kept and ancestors & self.kept
            out |= {episode} if waits else ancestors
        return self._summaries_beside(self.summary_of.keys() - out)

    def redone(self) -> set[int]:
        """The summaries that repeat a recording which an earlier version stands for."""
        present = self.summary_of.keys()
        return self._summaries_beside(
            {one for one in present if not self._ancestors(one) & present}
        )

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
