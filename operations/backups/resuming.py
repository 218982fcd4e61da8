"""What a copied database still believes of the old installation. It needs today's tables."""

from pathlib import Path

from django.contrib.sessions.models import Session
from django.db import transaction

from accounts.models import LoginLink, Pass
from episodes.models import Episode
from inputs.errors import BadInput
from inputs.locations import locate
from jobs.leases import release
from jobs.models import Heartbeat, Job
from records.keys import signing_key
from records.models import Log


@transaction.atomic
def forget_workers() -> None:
    """Releases every lease, since one that expired would count as a death against its job."""
    release(Job.objects.exclude(holder=""))
    Heartbeat.objects.all().delete()


@transaction.atomic
def end_links_and_sessions() -> None:
    """Delete them all, since any may have been used or ended after the backup."""
    for model in (LoginLink, Pass, Session):
        model.objects.all().delete()


def absent_sources() -> list[str]:
    roots = Episode.objects.filter(replaced=False).values_list("root", flat=True).distinct()
    places = map(locate, roots.order_by("root"))
    return [str(place) for place in places if isinstance(place, Path) and not place.exists()]


def why_nothing_can_be_signed() -> str | None:
    try:
        if Log.objects.exists():
            signing_key()
    except BadInput as error:
        return str(error)
    return None
