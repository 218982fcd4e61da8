"""What builders learn of audits: totals, late, and in steps too coarse to point at an episode."""

from datetime import date

from django.urls import path
from django.utils import timezone
from pydantic import BaseModel, Field
from rest_framework.request import Request

from accounts.queries import user_of
from accounts.rest import route
from audits.models import Evidence
from contests.queries import AUDITS_DELAY
from contests.statistics.pools import GOLD_KEEPS
from evaluators.queries import access_version

STEP = 20


class Tally(BaseModel):
    audited: int = Field(description="A multiple of 20: later audits wait to fill the next step.")
    missed: int


class AuditTotals(BaseModel):
    before: date = Field(description="Audits counted since this day, a week ago, are left out.")
    false_accepts: Tally
    false_drops: Tally


@route("GET", tag="Versions")
def get_audits(request: Request, digest: str) -> AuditTotals:
    """How a version has done in audits, over all its seats."""
    version = access_version(user_of(request), digest)
    before = (timezone.now() - AUDITS_DELAY).date()
    old = Evidence.objects.filter(seat__version=version, created_at__date__lt=before).order_by("pk")
    keeps, drops = (
        list(some.values_list("missed", flat=True))
        for some in (old.exclude(stratum=GOLD_KEEPS), old.filter(stratum=GOLD_KEEPS))
    )
    return AuditTotals(before=before, false_accepts=_tally(keeps), false_drops=_tally(drops))


def _tally(missed: list[bool]) -> Tally:
    whole_steps = len(missed) // STEP * STEP
    return Tally(audited=whole_steps, missed=sum(missed[:whole_steps]))


urlpatterns = [path("versions/<slug:digest>/audits", get_audits, name="api-audits")]
