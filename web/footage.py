"""An episode's footage, for the customers of its project."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.urls import path

from batches.access import customers_episode
from checks.models import Measured
from episodes.models import Episode
from judgments.streaming import camera_response


@dataclass(frozen=True)
class Footage:
    episode: Episode
    instruction: str
    duration_s: float | None
    # The names of the cameras that play, by their number.
    cameras: dict[int, str]


def footage_of(episodes: Sequence[Episode]) -> dict[int, Footage]:
    """By episode id, in one query."""
    rows = Measured.objects.filter(episode__in=episodes).values_list(
        "episode", "assessment__duration_s", "assessment__playable"
    )
    measured = {episode: (duration_s, playable) for episode, duration_s, playable in rows}
    found = {}
    for episode in episodes:
        source = episode.source
        duration_s, playable = measured.get(episode.pk, (None, ()))
        cameras = {n: one.name for n, one in enumerate(source.cameras) if one.name in playable}
        found[episode.pk] = Footage(episode, source.instruction, duration_s, cameras)
    return found


def clip(request: HttpRequest, project_id: UUID, digest: str, camera: int) -> HttpResponseBase:
    return camera_response(request, customers_episode(request, project_id, digest), camera)


EPISODE = "projects/<uuid:project_id>/episodes/<slug:digest>/"
urlpatterns = [path(EPISODE + "cameras/<int:camera>.mp4", clip, name="clip")]
