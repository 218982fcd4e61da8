"""What the dashboard is looking at: a whole project, or one of its batches."""

from dataclasses import dataclass
from typing import Self
from uuid import UUID

from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, QueryDict
from django.shortcuts import get_object_or_404

from accounts.models import Project
from batches.models import Batch, IntakeSummary
from batches.queries import batches_of
from batches.readers import Reader
from batches.stored_totals import Rows, rows_with
from jobs.planning import unindexed
from judgments.models import Assignment
from reviews.queries import queue_of


@dataclass(frozen=True)
class Scope:
    project: Project
    batch: Batch | None = None
    # With none, nothing is hidden.
    reader: Reader | None = None

    @classmethod
    def of(cls, request: HttpRequest, project_id: UUID) -> Self:
        reader = Reader.of(request, project_id)
        project = reader.project
        if not (named := request.GET.get("batch")):
            return cls(project, None, reader)
        try:
            return cls(
                project, get_object_or_404(batches_of(project), public_id=UUID(named)), reader
            )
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

    def rows_with(self, *columns: str) -> Rows:
        """Its stored totals. With no column named, they are those that tell outcomes apart."""
        rows = rows_with(self.project, *columns)
        return rows.filter(batch=self.batch) if self.batch else rows

    @property
    def hidden(self) -> QuerySet[IntakeSummary]:
        """Those that the list shows its reader as pending, as every count that opens it must."""
        if self.reader is None:
            return self.summaries.none()
        found = IntakeSummary.objects.filter(self.reader.hidden, current=True)
        return found.filter(unindexed(Q(batch=self.batch))) if self.batch else found

    @property
    def queue(self) -> QuerySet[Assignment]:
        queue = queue_of(self.project)
        if self.batch is None:
            return queue
        return queue.filter(unindexed(Q(episode__in=self.batch.intakes.values("episode"))))

    @property
    def query(self) -> QueryDict:
        """What keeps a link within this scope."""
        return QueryDict(f"batch={self.batch.public_id}" if self.batch else "")
