"""Linking episodes to their originals: those that their metadata names, or that they repeat."""

from collections.abc import Iterable

from django.db.models import Min

from checks.fingerprints import Fingerprint, same
from checks.models import Measured
from episodes.lineage import REWORK_OF, first_of, made_from, named_original
from episodes.models import Episode
from inputs.errors import BadInput
from records.chunking import chunks
from reviews.gold import is_placed, pool_of, share_pool
from rubrics.models import RubricVersion

NAMED = 3


def link_originals(episodes: Iterable[Episode], rubric: RubricVersion) -> str | None:
    """Link those that name an original. Returns a message about any that must be judged alone."""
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


def unlink_namesakes(episodes: Iterable[Episode]) -> None:
    """Part those that have turned up elsewhere from the other recordings that took their places.

    Otherwise an export would hold only one of the two.
    """
    for some in chunks(one.pk for one in episodes):
        moved = Episode.objects.filter(pk__in=some, former_places__isnull=False).values("pk")
        linked = Episode.objects.filter(original__in=moved, made_by=None)
        for episode in linked.select_related("original"):
            if not named_original(episode) and _is_unlike_its_originals(episode):
                episode.original = None
                episode.save(update_fields=["original"])


def _is_unlike_its_originals(episode: Episode) -> bool:
    """False where nothing tells, as of a recording that is damaged or not measured yet."""
    mark, earlier = _fingerprint(episode), episode.original
    streams = {checksum for _, checksum in episode.streams}
    while earlier:
        other = _fingerprint(earlier)
        shares = any(checksum in streams for _, checksum in earlier.streams)
        if shares or not (mark and other) or same(mark, other):
            return False
        earlier = earlier.original
    return True


def _fingerprint(episode: Episode) -> Fingerprint | None:
    stored = Measured.objects.filter(episode=episode).values_list("fingerprint", flat=True).first()
    return Fingerprint.model_validate(stored) if stored else None


def link_resent(project_id: int) -> bool:
    """Make an altered copy of an earlier batch's recording its next version, and no duplicate.

    A second copy in the same batch stays a duplicate. Returns whether any was linked.
    """
    copies = Measured.objects.filter(
        episode__project=project_id, duplicate_of__isnull=False, episode__original=None
    )
    pairs = copies.select_related("episode", "duplicate_of").only("episode", "duplicate_of")
    linked = False
    for episode, copied in ((one.episode, one.duplicate_of) for one in pairs.order_by("episode")):
        assert copied is not None
        first = first_of(copied)
        lineage = Episode.objects.filter(pk__in=[first.pk, *made_from(first)], made_by=None)
        versions = list(lineage.annotate(batch=Min("intakes__batch")).exclude(batch=None))
        batch = episode.intakes.aggregate(first=Min("batch"))["first"] or 0
        if versions and all(one.batch < batch and _differ(one, episode) for one in versions):
            episode.original = max(versions, key=lambda one: one.pk)
            episode.save(update_fields=["original"])
            share_pool(episode)
            linked = True
    return linked


def _differ(a: Episode, b: Episode) -> bool:
    """An exact copy beside its original repairs nothing."""
    return a.replaced or (a.content, a.root) != (b.content, b.root)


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
