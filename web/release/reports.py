"""One release as its pages show it: counts and finished levels, and never an episode."""

from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.db.models import Count, Q
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from audits.models import Alarm, Release
from audits.queries import alarms_after
from audits.release.deliveries import AUTOMATIC, BY_PANEL
from audits.release.status import is_weaker, labels_later, labels_owed, releases_of, statement_of
from batches.access import customers_project
from batches.clocks import share_at
from batches.models import Batch, Decision, Intake
from batches.queries import batches_delivered
from records.release_bound import Reading
from web.audits.alarms import alarms_of, headline
from web.release.evidence import Chart, charts_of


def customers_release(request: HttpRequest, project_id: UUID, release_id: UUID) -> Release:
    releases = releases_of(customers_project(request, project_id))
    return get_object_or_404(releases, public_id=release_id)


@dataclass
class Report:
    release: Release

    @cached_property
    def batches(self) -> list[Batch]:
        return list(batches_delivered(self.release.delivery))

    @cached_property
    def owed(self) -> int:
        return labels_owed(self.release)

    @cached_property
    def later(self) -> int:
        return labels_later(self.release)

    @property
    def labels(self) -> int:
        """Those that are owed, and those that later levels are expected to ask for."""
        return self.owed + self.later

    @property
    def share_reached(self) -> float:
        return share_at(self.release.delivery.level)

    @cached_property
    def charts(self) -> list[Chart]:
        readings = list(map(Reading.model_validate, self.release.readings))
        return charts_of(readings, self.release.delivery.level)

    @cached_property
    def statement(self) -> str:
        return statement_of(self.release)

    @cached_property
    def is_weaker(self) -> bool:
        return is_weaker(self.release)

    @cached_property
    def changed_since(self) -> int:
        """How many of the decisions that it proved have been recalled or replaced."""
        delivery = self.release.delivery
        # Only these can be, and they are far fewer than a delivery's episodes.
        recalled = Decision.objects.filter(recall__gt=0).values("intake")
        touched = recalled.union(Decision.objects.filter(supersedes__gt=0).values("intake"))
        later = Q(decision=None) | Q(decision__record__gt=delivery.record_id)
        changed = AUTOMATIC & later & ~BY_PANEL & Q(delivery=delivery, left_at=None)
        intakes = Intake.objects.filter(pk__in=touched)
        return int(intakes.aggregate(count=Count("pk", filter=changed))["count"])

    @cached_property
    def alarms_since(self) -> list[tuple[Alarm, str]]:
        delivery = self.release.delivery
        alarms = alarms_of(delivery.project).filter(
            pk__in=[one.pk for one in alarms_after(delivery)]
        )
        return [(alarm, headline(alarm)) for alarm in alarms]
