"""What the dashboard is looking at: a whole project, or one of its batches."""

from dataclasses import dataclass
from typing import Self
from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, QueryDict
from django.shortcuts import get_object_or_404

from accounts.models import Project
from batches.access import customers_project
from batches.models import Batch, IntakeSummary
from batches.queries import batches_of, replaced_in
from judgments.models import Assignment, Source
from reviews.queries import queue_of


@dataclass(frozen=True)
class Scope:
    project: Project
    batch: Batch | None = None

    @classmethod
    def of(cls, request: HttpRequest, project_id: UUID) -> Self:
        project = customers_project(request, project_id)
        if not (named := request.GET.get("batch")):
            return cls(project)
        try:
            return cls(project, get_object_or_404(batches_of(project), public_id=UUID(named)))
        except ValueError as error:
            raise Http404 from error

    @property
    def batches(self) -> QuerySet[Batch]:
        batches = batches_of(self.project)
        return batches.filter(pk=self.batch.pk) if self.batch else batches

    @property
    def summaries(self) -> QuerySet[IntakeSummary]:
        summaries = self.project.summaries.filter(current=True)
        return summaries.filter(batch=self.batch) if self.batch else summaries

    @property
    def queue(self) -> QuerySet[Assignment]:
        if self.batch is None:
            return queue_of(self.project)
        ours = self.batch.intakes.exclude(episode__in=replaced_in([self.batch]))
        queued = Assignment.objects.filter(source=Source.EXPERT, state=Assignment.State.OPEN)
        return queued.filter(episode__in=ours.values("episode"))

    @property
    def query(self) -> QueryDict:
        """What keeps a link within this scope."""
        return QueryDict(f"batch={self.batch.public_id}" if self.batch else "")
