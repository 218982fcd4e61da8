"""The next useful step. Each rule is asked in turn, and the first that has one stands."""

from dataclasses import dataclass, replace
from functools import cached_property

from django.db.models import Q

from accounts.models import Role, User
from accounts.queries import roles_in
from audits.models import Release
from audits.release.status import labels_later, labels_owed, under_way
from batches.models import UNPROVED, Batch, Decision, IntakeSummary
from batches.readers import Reader
from batches.rework.queries import TO_DO, work_list
from batches.submissions.models import Submission
from batches.submissions.queries import unfinished
from batches.totals import Totals
from contests.models import Round
from contests.queries import serving_panel
from exports.wording import with_titles
from inputs.disk import DISK_FULL
from jobs.models import Job, Queue
from jobs.planning import unindexed
from reviews.queries import queue_of
from web.episodes.filters import Filter
from web.episodes.rows import count_verdicts
from web.overview.qualifying import towards_a_panel
from web.overview.scope import Scope
from web.overview.step import Step, counted, review
from web.release.proofs import Proofs


@dataclass
class Situation:
    scope: Scope
    totals: Totals
    user: User

    def next_step(self) -> Step:
        rules = (
            self._start,
            self._stopped_work,
            self._waiting_contest,
            self._measuring,
            self._releasing,
            self._deciding,
            self._reviewing,
            self._paused,
            self._release,
            self._rework,
        )
        step = next(filter(None, (rule() for rule in rules)), None) or self._take_away()
        if not (count := self._queued_for_gold):
            return step
        note = f"Already decided, and in the experts' queue only for gold: {counted(count)}."
        return replace(step, notes=[*step.notes, note])

    @cached_property
    def live(self) -> list[Batch]:
        """The batches that still have episodes: the urgent first, and then the newest."""
        ours = self.totals.batches
        return [one for one in self.scope.batches.order_by("-urgent", "-pk") if one.pk in ours]

    @cached_property
    def running(self) -> Totals:
        return self.totals.among(one.pk for one in self.live if one.state == Batch.State.RUNNING)

    @cached_property
    def proofs(self) -> Proofs:
        return Proofs.of(self.scope.rows_with())

    @cached_property
    def queued(self) -> int:
        return self.scope.queue.count()

    @cached_property
    def _queued_for_gold(self) -> int:
        """A ruling or a label has decided these, so nothing waits on their review."""
        settled = (IntakeSummary.CUSTOMER, Decision.By.IMPORT)
        if not (self.queued and any(self.totals.where(decided_by=who).episodes for who in settled)):
            return 0
        here = unindexed(Q(batch__in=self.scope.batches))
        summaries = self.scope.project.summaries.filter(here, current=True, decided_by__in=settled)
        queue = queue_of(self.scope.project)
        return queue.filter(episode__in=summaries.values("intake__episode")).count()

    @cached_property
    def exportable(self) -> int:
        scope = self.scope
        wanted = Filter(batch=scope.batch and scope.batch.public_id, among="exportable")
        return count_verdicts(scope.reader or Reader(scope.project, self.user), wanted)["keep"]

    @property
    def is_moving(self) -> bool:
        """Whether work is under way that will change the figures."""
        return bool(self.running.pending.episodes or self._releases)

    @cached_property
    def _releases(self) -> list[Release]:
        return list(under_way(self.scope.project))

    @cached_property
    def _is_expert(self) -> bool:
        return Role.EXPERT in roles_in(self.scope.project, self.user)

    @cached_property
    def _rounds(self) -> list[Round]:
        """Those that have not ended, the newest first."""
        rounds = Round.objects.filter(rubric__project=self.scope.project, record=None)
        return list(rounds.select_related("rubric").order_by("-pk"))

    def _round_on(self, batch: Batch) -> Round | None:
        alike = (one for one in self._rounds if one.rubric.terms == batch.rubric.terms)
        return next((one for one in alike if one.population in ("", batch.population)), None)

    def _unfinished(self, state: Batch.State) -> Batch | None:
        pending = self.totals.pending.batches
        return next((one for one in self.live if one.state == state and one.pk in pending), None)

    def _start(self) -> Step | None:
        waiting = [] if self.scope.batch else list(unfinished(self.scope.project))
        for one in waiting:
            if one.is_busy:
                sentence = f"Keepset is importing {one.name}."
                return Step(sentence, "Follow it", "submission", one.public_id)
            if one.state == Submission.State.READY and not self.totals.episodes:
                sentence = f"{one.name} is imported, and waits for you to confirm it."
                return Step(sentence, "See what was found", "submission", one.public_id)
        if self.totals.episodes:
            return None
        if self.scope.batch:
            sentence = "This batch's episodes were all replaced, or submitted again since."
            return Step(sentence, "See the whole project", "project")
        return Step("Add a dataset, and Keepset will measure it.", "Add a dataset", "add-dataset")

    def _stopped_work(self) -> Step | None:
        stopped = Job.objects.filter(project=self.scope.project.pk, due_at=None)
        if not (self.running.pending.episodes or self._rounds) or not (job := stopped.last()):
            return None
        if job.failures:
            sentence = f"Work has stopped on {counted(stopped.count(), 'job')} after an error."
        elif job.error == DISK_FULL:
            sentence = "Work is held until there is room on the disk."
        elif job.queue == Queue.DECODE:
            sentence = "Some episodes could not be read, so nothing is decided about them."
        else:
            sentence = "Calls to a model are held until you put this right."
        return Step(sentence, "Try again", "retry", fields={}, notes=[job.error[:500]])

    def _waiting_contest(self) -> Step | None:
        for contest in filter(None, map(self._round_on, self.live)):
            if contest.state == Round.State.WAITING:
                sentence = f"The contest {contest.name} has closed, and waits for you."
                notes = [with_titles(contest.waits_because)]
                return Step(sentence, "Open the contest", "contest", contest.public_id, notes=notes)
        return None

    def _measuring(self) -> Step | None:
        pending = self.running.pending
        if not (left := pending.episodes - pending.measured):
            return None
        sentence = f"Keepset is measuring, with {counted(left)} to go."
        return Step(sentence, "See the worst so far", "episodes")

    def _releasing(self) -> Step | None:
        if not (releases := self._releases):
            return None
        labels = sum(labels_owed(one) + labels_later(one) for one in releases)
        sentence = f"A release is under way, with about {counted(labels, 'label')} to go."
        if not (labels and self.queued):
            return Step("A release is under way.", "Follow the release", "release")
        return review(
            sentence, f"In the experts' queue: {self.queued:,}.", is_expert=self._is_expert
        )

    def _deciding(self) -> Step | None:
        if (batch := self._unfinished(Batch.State.RUNNING)) is None:
            return None
        pending = self.totals.pending.where(batch=batch.pk).episodes
        if serving_panel(batch.rubric, batch.population):
            sentence = f"The panel is judging {counted(pending)} of {batch.name}."
            return self._reviewing() or Step(sentence, "See the episodes", "episodes")
        if contest := self._round_on(batch):
            if contest.state == Round.State.OPEN:
                sentence = f"The contest {contest.name} is taking entries: enter, or close it."
            else:
                sentence = f"Keepset is choosing a panel for {batch.name}."
            button = "Open the contest" if contest.name else "Follow the round"
            return Step(sentence, button, "contest", contest.public_id)
        return towards_a_panel(batch, self.totals, user=self.user, is_expert=self._is_expert)

    def _reviewing(self) -> Step | None:
        """Escalations are not told from audits, since whoever reads this may be the judge."""
        if not (count := self.queued - self._queued_for_gold):
            return None
        verb = "waits" if count == 1 else "wait"
        return review(f"{counted(count)} {verb} for an expert.", is_expert=self._is_expert)

    def _paused(self) -> Step | None:
        if (batch := self._unfinished(Batch.State.PAUSED)) is None:
            return None
        pending = self.totals.pending.where(batch=batch.pk).episodes
        sentence = f"{batch.name} is paused, with {counted(pending)} undecided."
        return Step(sentence, "Resume", "steer", batch.public_id, {"action": "resume"})

    def _release(self) -> Step | None:
        unreleased = self.scope.summaries.filter(UNPROVED, intake__delivery=None)
        if not (self.proofs.unproved and unreleased.exists()):
            return None
        sentence = f"Start a release, to prove {counted(self.proofs.unproved, 'decision')}."
        note = "If more batches are to come before you hand the data over, add them first."
        return Step(sentence, "See what it takes", "release", notes=[note])

    def _rework(self) -> Step | None:
        if not self.totals.verdicts["rework"]:
            return None
        to_do = work_list(self.scope.project).filter(status__in=TO_DO)  # type: ignore[misc]
        if not (count := to_do.filter(unindexed(Q(batch__in=self.scope.batches))).count()):
            return None
        kept = self.exportable
        notes = [f"You can export the {kept:,} kept meanwhile."] if kept else []
        sentence = f"Fix {counted(count)} marked Rework."
        return Step(sentence, "Open the work list", "rework", notes=notes)

    def _take_away(self) -> Step:
        if kept := self.exportable:
            return Step(f"Export {counted(kept, 'kept episode')}.", "Export", "exports")
        if self.totals.verdicts["keep"]:
            return Step("An export would leave out every kept episode.", "See why", "exports")
        if self.totals.decided:
            return Step("No episode was kept.", "See why", "causes")
        return Step("All was cancelled before any decision.", "Add a dataset", "add-dataset")
