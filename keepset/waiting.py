"""Waiting for a project's work, and showing how it goes."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.db.models import Count, Max, Q
from rich.progress import Progress
from rich.text import Text

from accounts.models import Project
from evaluators.calls.caller import TRIES
from inputs.text import printable
from jobs import pool
from jobs.actions import why_held
from jobs.models import Job, Queue

SHOW_EVERY_S = 1


@dataclass(frozen=True)
class Stopped:
    """Why some of a project's work has not been done."""

    errors: Sequence[str]
    # What a person must see to before work can go on.
    holds: Sequence[str]


def stopped_work(project: Project, among: Q) -> Stopped:
    failed = Job.objects.filter(among, project=project.pk, due_at=None, failures__gt=0)
    return Stopped(sorted({job.error for job in failed}), why_held(project=project.pk, among=among))


def finish(project: Project, progress: Progress, queues: Mapping[str, Queue]) -> None:
    """Waits for the project's jobs, with a bar under each description that counts one queue."""
    bars = [_Bar(project, progress, description, queue) for description, queue in queues.items()]
    failures = _ModelFailures(project, progress)
    shown_at = time.monotonic()

    def show() -> None:
        for bar in bars:
            bar.update()
        failures.tell()

    def show_now_and_then(_: int) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > SHOW_EVERY_S:
            shown_at = time.monotonic()
            show()

    show()
    pool.finish(project=project.pk, on_progress=show_now_and_then)
    show()
    for bar in bars:
        bar.close()


class _Bar:
    def __init__(self, project: Project, progress: Progress, description: str, queue: Queue):
        self.jobs, self.progress = Job.objects.filter(project=project.pk, queue=queue), progress
        self.task = progress.add_task(description, total=None)
        # What had stopped before this wait is no part of it.
        self.stopped = self.jobs.filter(due_at=None).count()
        self.total, self.newest = -self.stopped, 0

    def update(self) -> None:
        new = self.jobs.filter(pk__gt=self.newest).aggregate(
            count=Count("pk"), newest=Max("pk", default=self.newest)
        )
        self.total, self.newest = self.total + new["count"], new["newest"]
        done = max(self.total - (self.jobs.count() - self.stopped), 0)
        self.progress.update(self.task, completed=done, total=self.total, visible=self.total > 0)

    def close(self) -> None:
        self.progress.stop_task(self.task)


class _ModelFailures:
    """Prints each model's first failure of each kind at once, since retries can take minutes."""

    def __init__(self, project: Project, progress: Progress):
        self.calls, self.console = project.calls.order_by("pk"), progress.console
        self.newest = self.calls.values_list("pk", flat=True).last() or 0
        self.told: set[tuple[str, str]] = set()

    def tell(self) -> None:
        new = self.calls.filter(pk__gt=self.newest)
        self.newest = new.aggregate(pk=Max("pk", default=self.newest))["pk"]
        for model, error, said in new.filter(error__in=TRIES).values_list("model", "error", "raw"):
            if (model, error) not in self.told:
                self.told.add((model, error))
                line = f"{model}: {said.rstrip('.')}. Each call gets {TRIES[error]} tries."
                self.console.print(Text(printable(line)), soft_wrap=True)
