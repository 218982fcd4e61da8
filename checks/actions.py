import shutil
from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet

from checks.fingerprints import Fingerprint, duplicates
from checks.measure import version
from checks.models import Measured
from checks.queries import CAME_ALONG, basis_of, needs_measuring
from checks.workers import measure_to_store
from episodes import formats
from episodes.cache import folder_of
from episodes.digests import SourceChanged, ensure_unchanged
from episodes.lineage import firsts_in
from episodes.models import Episode
from jobs.cores import on_any_core
from jobs.prepared import prepared, upsert

Measure = Callable[[formats.Episode], dict[str, Any]]


def ensure_measured(episode: Episode) -> None:
    """Measure the episode if it needs it. That is slow, so call it outside any transaction."""
    if needs_measuring(episode) and not store_measured(episode, measure_afresh(episode)):
        raise SourceChanged(f"{episode.name} has been erased.")


def measure_afresh(episode: Episode, measure: Measure = measure_to_store) -> dict[str, Any]:
    """The fields for `store_measured`. It is slow, and writes nothing."""
    found = on_any_core(measure, episode.source)
    ensure_unchanged(episode)
    return found | {"basis": basis_of(episode), "version": version(), "compared": False}


def store_measured(episode: Episode, found: dict[str, Any]) -> bool:
    """False if the episode was erased meanwhile. Nothing that measuring made of it is then left."""
    stored = upsert(Measured(episode_id=episode.pk, **found), unique="episode", changing=[*found])
    if CAME_ALONG.is_cached(episode):
        CAME_ALONG.delete_cached_value(episode)
    # Asked after the write, so that an erasure which comes later finds the row.
    if not _erased(episode.pk):
        return True
    stored.delete()
    shutil.rmtree(folder_of(episode), ignore_errors=True)
    return False


@prepared
def _erased(pk: int) -> QuerySet[Episode, int]:
    return Episode.objects.filter(pk=pk, erasure__isnull=False).values_list("pk", flat=True)


def mark_duplicates(project_id: int) -> list[int]:
    """Point each later copy at the first, unless they share a lineage. Returns what has changed."""
    measured = Measured.objects.filter(episode__project=project_id)
    # First, so that an episode measured meanwhile is left for the next search.
    measured.filter(compared=False).update(compared=True)
    measured.filter(episode__replaced=True).exclude(duplicate_of=None).update(duplicate_of=None)
    current = measured.filter(episode__replaced=False).order_by("episode")
    rows = list(current.values_list("episode", "fingerprint", "duplicate_of"))
    earlier = duplicates([mark and Fingerprint.model_validate(mark) for _, mark, _ in rows])
    firsts, changed = firsts_in(project_id), []
    for index, (episode, _, known) in enumerate(rows):
        original = rows[earlier[index]][0] if index in earlier else None
        if original and firsts.get(original, original) == firsts.get(episode, episode):
            original = None
        if original != known:
            measured.filter(episode=episode).update(duplicate_of=original)
            changed.append(episode)
    return changed
