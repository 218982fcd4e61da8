"""Linking episodes to the originals that their metadata names."""

from collections.abc import Iterable

from checks.models import Measured
from episodes.lineage import REWORK_OF, first_of, named_original
from episodes.models import Episode
from inputs.errors import BadInput
from reviews.gold import is_placed, pool_of
from rubrics.models import RubricVersion

NAMED = 3


def link_originals(episodes: Iterable[Episode], rubric: RubricVersion) -> str | None:
    """One that cannot be linked is still judged, on its own. Returns a message about those."""
    faults = []
    for episode in episodes:
        if episode.original_id or not (name := named_original(episode)):
            continue
        try:
            episode.original = _original(episode, name, rubric)
        except BadInput as error:
            faults.append(f"{episode.name} has {REWORK_OF} {name[:200]!r}, but {error}")
        else:
            episode.save(update_fields=["original"])
            Measured.objects.filter(episode=episode).update(compared=False)
    if not faults:
        return None
    more = [f"And {len(faults) - NAMED:,} more."] if len(faults) > NAMED else []
    return " ".join(["Judged with no link to an original:", *faults[:NAMED], *more])


def _original(episode: Episode, name: str, rubric: RubricVersion) -> Episode:
    others = rubric.project.episodes.exclude(pk=episode.pk).order_by("pk")
    found = list(others.filter(digest=name) or others.filter(name=name))
    # A pipeline's output often has the same names as its input.
    found = [one for one in found if not named_original(one)] or found
    if not found:
        raise BadInput("no episode of this project has that name or digest.")
    firsts = {first_of(one).pk for one in found}
    if len(firsts) > 1:
        raise BadInput(f"{len(firsts)} episodes have that name. Give the work list's digest.")
    if episode.pk in firsts:
        raise BadInput("that episode was made from this one.")
    original = found[-1]
    if is_placed(episode) and pool_of(episode, rubric) != pool_of(original, rubric):
        raise BadInput("it is already gold, in another pool than that episode's.")
    return original
