"""A project's calls to models, and its spending cap."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from datetime import timedelta

from django.db import connection, transaction
from django.db.models import Count, F, Q, Sum
from django.db.models.functions import Now

from accounts.models import Project
from evaluators.calls.estimates import total_usd
from evaluators.calls.ledger import UNANSWERED, Entry, fits
from evaluators.calls.model import Model
from evaluators.models import Call, Reservation, Spending
from inputs.errors import BadInput

NOTHING_RESERVED = 0
GRACE_S = 60
# Hundreds of answers can arrive together, and PostgreSQL allows a hundred connections.
_connections = threading.BoundedSemaphore(4)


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
        calls=Count("pk"),
        input_tokens=Sum("input_tokens", default=0),
        output_tokens=Sum("output_tokens", default=0),
        usd=Sum("cost_usd", default=0.0),
        unpriced_calls=Count("pk", filter=Q(cost_usd=None)),
    )
    cap = Spending.objects.filter(project=project).values_list("cap_usd", flat=True).first()
    return Spent(**totals, cap_usd=cap)


class ProjectLedger:
    """Use it outside any transaction: what was paid for must not roll back."""

    def __init__(self, project_id: int, scope: str) -> None:
        self.project_id, self.scope = project_id, scope
        self._calls = Call.objects.filter(project_id=project_id, scope=scope)
        self._spending = Spending.objects.filter(project_id=project_id)
        self._reservations = Reservation.objects.filter(project_id=project_id)

    @property
    def cost_usd(self) -> float | None:
        return total_usd(self._calls.values_list("cost_usd", flat=True))

    def recall(self, request: str) -> Entry | None:
        answers = self._calls.filter(request=request).exclude(error__in=UNANSWERED)
        with _briefly():
            row = answers.values_list(*(field.name for field in fields(Entry))).first()
        return Entry(*row) if row else None

    def reserve(self, model: Model, worst_usd: float | None) -> int | None:
        with _briefly(), transaction.atomic(durable=True):
            spending = self._spending.select_for_update().first()
            if spending is None or spending.cap_usd is None:
                return NOTHING_RESERVED
            self._reservations.filter(expires_at__lt=Now()).delete()
            held = self._reservations.aggregate(usd=Sum("usd", default=0.0))["usd"]
            if not fits(model, worst_usd, cap=spending.cap_usd, spent=spending.usd, reserved=held):
                return None
            # A response that starts just in time may then stall for one time-out more.
            lasts = timedelta(seconds=2 * model.timeout_s + GRACE_S)
            return Reservation.objects.create(
                project_id=self.project_id, usd=worst_usd or 0, expires_at=Now() + lasts
            ).pk

    def settle(self, reservation: int, entry: Entry | None) -> None:
        with _briefly(), transaction.atomic(durable=True):
            # Locks in the order that `reserve` does.
            Spending.objects.select_for_update().get_or_create(project_id=self.project_id)
            if reservation != NOTHING_RESERVED:
                self._reservations.filter(pk=reservation).delete()
            if entry:
                row = asdict(entry) | {"step": entry.step[:100]}
                Call.objects.create(project_id=self.project_id, scope=self.scope, **row)
                self._spending.update(usd=F("usd") + (entry.cost_usd or 0))


@contextmanager
def _briefly() -> Iterator[None]:
    """A wait follows each use of the ledger, and must hold no connection to a server."""
    with _connections:
        try:
            yield
        finally:
            if connection.vendor != "sqlite" and not connection.in_atomic_block:
                connection.close()
