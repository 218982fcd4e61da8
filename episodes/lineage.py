"""An episode's lineage: the recording that it began as, and all that was made from that."""

from django.db.models import Q, QuerySet

from episodes.models import Episode
from jobs.planning import unindexed
from jobs.prepared import prepared

# The metadata field in which a pipeline names an episode's original, by name or digest.
REWORK_OF = "rework_of"


def named_original(episode: Episode) -> str:
    return str(episode.description.get("metadata", {}).get(REWORK_OF, "")).strip()


def first_of(episode: Episode) -> Episode:
    while episode.original:
        episode = episode.original
    return episode


def contents_in_lineage(episode: Episode) -> set[str]:
    first = first_of(episode)
    return {first.content, *made_from(first).values()}


@prepared
def _first_rework(original_id: int) -> QuerySet[Episode, int]:
    return Episode.objects.filter(original=original_id).values_list("pk", flat=True)[:1]


def made_from(episode: Episode) -> dict[int, str]:
    """The content of each rework of an episode, and of theirs, by id."""
    made: dict[int, str] = {}
    originals = [episode.pk] if _first_rework(episode.pk) else []
    while originals:
        reworks = Episode.objects.filter(original__in=originals)
        generation = dict(reworks.values_list("pk", "content"))
        made |= generation
        originals = list(generation)
    return made


def firsts_in(project_id: int) -> dict[int, int]:
    """For each linked episode, the first of its lineage."""
    linked = Episode.objects.filter(unindexed(Q(project=project_id)), original__gt=0)
    originals = dict(linked.values_list("pk", "original"))

    def first(episode: int) -> int:
        while episode in originals:
            episode = originals[episode]
        return episode

    return {episode: first(episode) for episode in originals}
