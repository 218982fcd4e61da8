"""What waits for experts, as a list that says nothing of why."""

from typing import NamedTuple

from django.db.models import Max, Min, OuterRef, Subquery

from accounts.models import Project
from batches.models import Intake
from batches.states import SHELVED
from episodes.models import Episode
from records.chunking import chunks
from reviews.queries import queue_of


class Waiting(NamedTuple):
    episode: str
    digest: str
    batch: str


def waiting_in(project: Project, offset: int = 0, limit: int | None = None) -> list[Waiting]:
    """Each episode once, in the order in which experts would get them."""
    places = queue_of(project).values("episode").annotate(rank=Max("priority"), at=Min("position"))
    in_order = places.order_by("-rank", "at").values_list("episode", flat=True)
    ids = list(in_order[offset : offset + limit if limit else None])
    batch = Intake.objects.filter(~SHELVED, episode=OuterRef("pk")).values("batch__name")[:1]
    rows = Episode.objects.values_list("pk", "name", "digest", Subquery(batch))
    found = {pk: Waiting(*row) for some in chunks(ids) for pk, *row in rows.filter(pk__in=some)}
    return [found[pk] for pk in ids]


def count_waiting(project: Project) -> int:
    return queue_of(project).values("episode").distinct().count()
