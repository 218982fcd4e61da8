"""The demo's story: days of recording, an expert whom the simulator plays, and a release."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, count

from django.db import transaction
from django.db.models import QuerySet

from accounts.actions import OWNER, ensure_project, ensure_user
from accounts.models import Project
from audits.release import actions as releases
from batches.actions import submit_batch
from batches.importing import read_dataset
from batches.labelling.actions import take_placed
from batches.labelling.queue import waiting_in
from batches.models import Batch, Intake
from batches.panels.shortlist import set_evaluators, shortlist_of
from batches.queries import batches_of
from episodes import formats
from episodes.actions import store_episodes
from evaluators.builtin import NAMED
from inputs.errors import BadInput
from jobs import pool
from jobs.actions import retry_failed
from keepset import advising
from keepset.demo.material import LAST_DAY, WEEK
from keepset.waiting import stopped_work
from reviews.labels import LabelFile
from reviews.models import Review
from rubrics.actions import publish
from rubrics.schema import Rubric

PROJECT = "demo"
SEED = 7
# Each forest is fitted again, and votes again, in every round, so one must do.
EVALUATORS = ("rules", "forest")
# The expert stops after this many labels, so that a panel can take over the rest of a day.
SITTING = 25


@dataclass(frozen=True)
class Shares:
    """Who dealt with some episodes."""

    name: str
    episodes: int
    gates: int
    experts: int

    @property
    def panel(self) -> int:
        return self.episodes - self.gates - self.experts


def own_project() -> Project:
    """The demo's project. Another of its name, which has other draws, is left as it is."""
    names = chain([PROJECT], (f"{PROJECT}-{number}" for number in count(2)))
    while True:
        with suppress(BadInput):
            return ensure_project(next(names), actor=ensure_user(OWNER), seed=SEED)


class Week:
    """Each step takes up where an earlier run stopped, and does nothing once the week is over."""

    def __init__(
        self,
        project: Project,
        rubric: Rubric,
        days: Mapping[str, Sequence[formats.Episode]],
        truth: LabelFile,
    ) -> None:
        self.project, self.rubric, self.days, self.truth = project, rubric, days, truth
        self.owner = ensure_user(OWNER)
        self.is_over = self._batch(LAST_DAY) is not None
        # A visitor may have asked for advice, which costs money.
        self._wanted = ~advising.jobs_of(project)
        retry_failed(project=project.pk, among=self._wanted)

    def weekdays(self) -> Iterator[Shares]:
        """Record each day, and have the expert empty the queue by its end."""
        for day in WEEK:
            batch = self._record(day)
            self._take_queue()
            yield _on_its_day(batch)

    def release(self) -> None:
        if not self.is_over:
            releases.begin(self.project, actor=self.owner)
            self._take_queue()

    def totals(self) -> Shares:
        """Of the whole week, with the labels of its release."""
        week = Intake.objects.filter(batch__in=[self._batch(day) for day in WEEK])
        return _shares_of("Week", week, Review.objects.all())

    def last_day(self) -> Shares:
        batch = self._record(LAST_DAY)
        self._settle()
        return _on_its_day(batch)

    def _batch(self, day: str) -> Batch | None:
        return batches_of(self.project).filter(name=day).last()

    def _record(self, day: str) -> Batch:
        if batch := self._batch(day):
            return batch
        drafts = list(read_dataset(self.days[day], self.project))
        with transaction.atomic():
            self.project.lock()
            rubric = publish(self.rubric, project=self.project, actor=self.owner)
            if shortlist_of(self.project).evaluators is None:
                set_evaluators(self.project, [NAMED[name] for name in EVALUATORS])
            episodes = store_episodes(drafts, project=self.project)
            return submit_batch(episodes, name=day, rubric=rubric, actor=self.owner)[0].batch

    def _take_queue(self) -> None:
        if self.is_over:
            return
        self._settle()
        while waiting := waiting_in(self.project, limit=SITTING):
            rows = {one.digest: self.truth.rows[one.episode] for one in waiting}
            answers = replace(self.truth, rows=rows)
            take_placed(answers, project=self.project, actor=self.owner, blind=True)
            self._settle()

    def _settle(self) -> None:
        pool.finish(project=self.project.pk)
        stopped = stopped_work(self.project, self._wanted)
        if causes := [*stopped.errors, *stopped.holds]:
            raise BadInput(f"Some work failed. Run the demo again to retry it.\n{causes[0]}")


def _on_its_day(batch: Batch) -> Shares:
    """Before a release sent experts any more of it."""
    reviews = Review.objects.exclude(purpose=Review.Purpose.RELEASE)
    return _shares_of(batch.name, batch.intakes.all(), reviews)


def _shares_of(name: str, intakes: QuerySet[Intake], reviews: QuerySet[Review]) -> Shares:
    asked = reviews.filter(withdrawn=False).values("episode")
    passed = intakes.exclude(gates=Intake.Gates.FAILED)
    total = intakes.count()
    return Shares(name, total, total - passed.count(), passed.filter(episode__in=asked).count())
