"""A project's calls to models, and its spending cap."""

import math
from contextlib import nullcontext
from dataclasses import dataclass, fields
from datetime import timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Count, F, Max, QuerySet, Sum
from django.db.models.functions import Now
from django.utils import timezone

from accounts.models import Project, User
from evaluators.calls import remedies
from evaluators.calls.caller import ModelCaller
from evaluators.calls.errors import CallFailed, CannotCall, Cause
from evaluators.calls.estimates import total_usd
from evaluators.calls.ledger import UNANSWERED, Entry, fits
from evaluators.calls.model import Model
from evaluators.calls.questions import Question, R
from evaluators.declaring.shares import fits_share
from evaluators.models import Call, Dispatch, Reservation, Spending
from inputs.errors import BadInput
from jobs.connections import briefly, waiting
from jobs.outages import patiently
from jobs.prepared import insert, prepared

NOTHING_RESERVED = 0
GRACE_S = 60
OUTAGES = ("unavailable", "rate_limited")


@dataclass(frozen=True)
class Spent:
    calls: int
    input_tokens: int
    output_tokens: int
    # Leaves out the unpriced calls.
    usd: float
    unpriced_calls: int
    cap_usd: float | None


def set_cap(project: Project, usd: float | None) -> None:
    """The cap is on all that the project has ever spent. None removes it."""
    if usd is not None and not 0 <= usd < math.inf:
        raise BadInput(f"A spending cap is a number of dollars, 0 or more, not {usd:g}.")
    Spending.objects.update_or_create(project=project, defaults={"cap_usd": usd})


def spent(project: Project) -> Spent:
    totals = project.calls.aggregate(
        calls=Count("*"),
        input_tokens=Sum("input_tokens", default=0),
        output_tokens=Sum("output_tokens", default=0),
        usd=Sum("cost_usd", default=0.0),
        unpriced_calls=Count("*") - Count("cost_usd"),
    )
    cap = Spending.objects.filter(project=project).values_list("cap_usd", flat=True).first()
    return Spent(**totals, cap_usd=cap)


def reserved_for_deferred(project_id: int) -> float:
    sent = Dispatch.objects.filter(project=project_id)
    usd: float = sent.aggregate(usd=Sum("reserved_usd", default=0.0))["usd"]
    return usd


def _calls(project_id: int, scope: str) -> QuerySet[Call]:
    return Call.objects.filter(project=project_id, scope=scope)


@prepared
def _costs(project_id: int, scope: str) -> QuerySet[Call, float | None]:
    return _calls(project_id, scope).values_list("cost_usd", flat=True)


@prepared
def _first_answer(project_id: int, scope: str, request: str) -> QuerySet[Call, Any]:
    answers = _calls(project_id, scope).filter(request=request).exclude(error__in=UNANSWERED)
    return answers.order_by("pk").values_list(*(field.name for field in fields(Entry)))


@prepared
def _cap(project_id: int) -> QuerySet[Spending, float | None]:
    capped = Spending.objects.filter(project=project_id).exclude(cap_usd=None)
    return capped.values_list("cap_usd", flat=True)


class ProjectLedger:
    """Use it outside any transaction: what was paid for must not roll back."""

    def __init__(self, project_id: int, scope: str, builder: User | None = None) -> None:
        """The calls count against the share of `builder`, if one is given."""
        self.project_id, self.scope, self.builder = project_id, scope, builder
        # What each call of the scope has cost, from the first recall on.
        self._known_costs: list[float | None] | None = None

    @property
    def _spending(self) -> QuerySet[Spending]:
        return Spending.objects.filter(project=self.project_id)

    @property
    def _reservations(self) -> QuerySet[Reservation]:
        return Reservation.objects.filter(project=self.project_id)

    @property
    def cost_usd(self) -> float | None:
        known = self._known_costs
        return total_usd(_costs(self.project_id, self.scope) if known is None else known)

    def recall(self, request: str) -> Entry | None:
        with briefly():
            if self._known_costs is None:
                self._known_costs = _costs(self.project_id, self.scope)
                if not self._known_costs:
                    return None
            rows = _first_answer(self.project_id, self.scope, request)
        return Entry(*rows[0]) if rows else None

    def reserve(self, model: Model, worst_usd: float | None) -> int | None:
        with briefly():
            if not _cap(self.project_id):
                return NOTHING_RESERVED
        with briefly(), transaction.atomic(durable=True):
            spending = self._spending.select_for_update().first()
            if spending is None or spending.cap_usd is None:
                return NOTHING_RESERVED
            self._reservations.filter(expires_at__lt=Now()).delete()
            held = self._reservations.aggregate(usd=Sum("usd", default=0.0))["usd"]
            away = reserved_for_deferred(self.project_id)
            has_room = partial(fits, model, worst_usd, cap=spending.cap_usd, spent=spending.usd)
            if not has_room(reserved=away):
                # Waiting for these would keep a thread for up to a day.
                raise CannotCall(
                    "What is left of the spending cap is set aside for deferred calls. "
                    "Raise the cap, or wait until they are answered."
                )
            if not has_room(reserved=away + held):
                return None
            usd, builder = worst_usd or 0, self.builder
            if builder and usd and not fits_share(self.project_id, builder, usd, spending.cap_usd):
                return None
            # A response that starts just in time may then stall for one time-out more.
            lasts = timedelta(seconds=2 * model.timeout_s + GRACE_S)
            return Reservation.objects.create(
                project_id=self.project_id, usd=usd, builder=builder, expires_at=Now() + lasts
            ).pk

    def settle(self, reservation: int, entry: Entry | None) -> None:
        """An answer that was paid for waits for the database, so that it is not bought again."""
        with briefly():
            patiently(lambda: self._settle(reservation, entry))
        if entry and self._known_costs is not None:
            self._known_costs.append(entry.cost_usd)

    def record(self, entry: Entry) -> None:
        """Keep the entry and add it to the total. One that cost money needs a transaction."""
        row = vars(entry) | {"step": entry.step[:100]}
        insert(Call(project_id=self.project_id, scope=self.scope, builder=self.builder, **row))
        if (usd := entry.cost_usd) and not self._spending.update(usd=F("usd") + usd):
            Spending.objects.get_or_create(project_id=self.project_id)
            self._spending.update(usd=F("usd") + usd)

    def has_been_unanswered_for(self, span: timedelta) -> bool:
        """Counted anew after an answer, and after a wait for a person to mend a key."""
        calls = _calls(self.project_id, self.scope)
        heard = calls.exclude(error__in=[*OUTAGES, "timed_out"]).aggregate(pk=Max("pk", default=0))
        return calls.filter(pk__gt=heard["pk"], created_at__lte=timezone.now() - span).exists()

    def has_answered(self, model: Model, *, since: str | None = None) -> bool:
        """Whether the model has answered in this project: ever, or since this error first came."""
        calls = Call.objects.filter(project=self.project_id, model=model.name)
        if since:
            first = calls.filter(scope=self.scope, error=since).earliest("pk")
            calls = calls.filter(pk__gt=first.pk)
        return calls.exclude(error__in=UNANSWERED).exists()

    def _settle(self, reservation: int, entry: Entry | None) -> None:
        usd = entry and entry.cost_usd
        only_a_row = not usd and reservation == NOTHING_RESERVED
        with nullcontext() if only_a_row else transaction.atomic(durable=True):
            # This locks the total before the reservation, as `reserve` does.
            if entry:
                self.record(entry)
            if reservation != NOTHING_RESERVED:
                self._reservations.filter(pk=reservation).delete()


class ProjectCaller(ModelCaller):
    """Tells a request's own failure from one that every call meets, by the project's ledger.

    While it waits for an answer, another job has its connection to the database.
    """

    ledger: ProjectLedger

    def ask(self, model: Model, question: Question[R]) -> R:
        try:
            with waiting():
                return super().ask(model, question)
        except CallFailed as failure:
            if remedy := self._remedy(model, failure.cause):
                raise CannotCall(f"{str(failure).rstrip('.')}. {remedy}") from failure
            raise

    def _has_answered(self, model: Model) -> bool:
        with briefly():
            return super()._has_answered(model) or self.ledger.has_answered(model)

    def _remedy(self, model: Model, cause: Cause) -> str | None:
        """What a person must do, unless the failure is this request's own or may yet pass."""
        patience = timedelta(seconds=settings.KEEPSET_MODEL_OUTAGE_S)
        if cause in OUTAGES and self.ledger.has_been_unanswered_for(patience):
            return remedies.for_address(
                model, "Check the model's url and limits, or wait until it is back."
            )
        if cause == "timed_out" and not self.ledger.has_answered(model, since=cause):
            remedy = remedies.for_address(model, "Check its server, or raise timeout_s.")
            return f"It has answered no other call meanwhile. {remedy}"
        if cause == "request_refused" and not self.ledger.has_answered(model):
            return "It has answered no call yet. Check its limits and the evaluator's settings."
        return None
