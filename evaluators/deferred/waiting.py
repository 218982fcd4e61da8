"""An assignment's side of a deferred call: it stores the request, and ends its job."""

import json
import threading
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Sum
from django.utils import timezone

from evaluators.calls.access import key_for
from evaluators.calls.apis import dialect
from evaluators.calls.errors import CallFailed, CannotCall
from evaluators.calls.estimates import worst_usd
from evaluators.calls.ledger import Entry
from evaluators.calls.requests import Request
from evaluators.deferred.choosing import at_deferred_price
from evaluators.ledger import ProjectCaller, ProjectLedger
from evaluators.models import Deferral, DeferredBody, DeferredCall
from jobs.connections import briefly
from judgments.models import Assignment
from records.statements import digest

# For each project. Beyond it, a request is made again when there is room.
MOST_STORED = 500_000_000
_first_calls: defaultdict[tuple[int, str], threading.Lock] = defaultdict(threading.Lock)


class Deferred(Exception):
    """The assignment waits for a stored call, whose end queues it again."""


def defer(assignments: Iterable[int]) -> None:
    deferrals = (Deferral(assignment_id=pk) for pk in assignments)
    Deferral.objects.bulk_create(deferrals, ignore_conflicts=True)


def with_deferring(assignments: QuerySet[Assignment]) -> QuerySet[Assignment]:
    return assignments.annotate(
        has_stored_call=Exists(DeferredCall.objects.filter(assignment=OuterRef("pk"))),
        is_deferred=Exists(Deferral.objects.filter(assignment=OuterRef("pk"))),
    )


def caller_for(assignment: Any, ledger: ProjectLedger) -> ProjectCaller:
    """Raises `Deferred` while a vendor has its call, and `CannotCall` if that met a hindrance.

    The assignment comes `with_deferring`. Call it before anything is recalled. An answer then
    cannot arrive unseen and be bought again.
    """
    last = _take_back(assignment) if assignment.has_stored_call else None
    if last and last.error == "cannot_call":
        raise CannotCall(last.detail)
    if assignment.is_deferred:
        return _DeferringCaller(ledger, assignment, last)
    return ProjectCaller(ledger)


def stored_bytes(project_id: int) -> int:
    bodies = DeferredBody.objects.filter(call__project=project_id)
    total: int = bodies.aggregate(size=Sum("call__size", default=0))["size"]
    return total


def _take_back(assignment: Assignment) -> DeferredCall | None:
    stored = DeferredCall.objects.filter(assignment=assignment)
    with transaction.atomic():
        assignment.rubric.project.lock()
        call = stored.first()
        if call and call.dispatch_id:
            raise Deferred
        stored.delete()
    return call


class _DeferringCaller(ProjectCaller):
    def __init__(
        self, ledger: ProjectLedger, assignment: Assignment, last: DeferredCall | None
    ) -> None:
        super().__init__(ledger)
        self.assignment, self.last = assignment, last

    def _obtain(self, request: Request) -> Entry:
        from evaluators.calls.sending import check_limits

        model = request.model
        if not model.can_defer:
            return super()._obtain(request)
        # One direct call shows a wrong key or setting now, and an alias before all is paid for.
        with _first_calls[self.ledger.project_id, model.name]:
            with briefly():
                is_proven = self.ledger.has_answered(model)
            if not is_proven:
                return super()._obtain(request)
        last = self.last if self.last and self.last.request == request.digest else None
        if last and last.error:
            raise CallFailed("request_refused", f"{model.name}: {last.detail}")
        key_for(model)
        check_limits(request)
        with briefly():
            self._store(request, last)
        raise Deferred

    def _store(self, request: Request, last: DeferredCall | None) -> None:
        project_id, model = self.ledger.project_id, at_deferred_price(request.model)
        body = json.dumps(dialect(model.api).body_of(request), separators=(",", ":")).encode()
        described = model.model_dump(mode="json")
        with transaction.atomic():
            call = DeferredCall.objects.create(
                project_id=project_id,
                assignment=self.assignment,
                step=request.question.step[:100],
                request=request.digest,
                route=digest([self.assignment.judge, described]),
                model=described,
                worst_usd=worst_usd(Request(model, request.question)),
                size=len(body),
                due_at=timezone.now(),
                failures=last.failures if last else 0,
                most_together=last.most_together if last else None,
            )
            if last or stored_bytes(project_id) < MOST_STORED:
                DeferredBody.objects.create(call=call, content=body)
