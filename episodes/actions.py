from collections.abc import Iterable, Sequence
from itertools import count

from django.db import transaction
from django.db.models import QuerySet

from accounts.models import Project
from episodes import formats, matching
from episodes.digests import is_unchanged
from episodes.drafts import read_drafts
from episodes.erased import CLEAR, keep_erased
from episodes.models import Episode
from episodes.passes import footage_of
from inputs.locations import locate
from jobs.actions import enqueue
from jobs.locks import lock
from records.chunking import chunks
from records.statements import digest

# The task that brings an episode's decision and counts in line with its new name or files.
FOLLOW = "episode.follow"
PLACE = ("name", "root", "files")
CHANGEABLE = (*PLACE, "description", "streams", "checksum", "footage", "replaced", "group")


def import_episodes(sources: Iterable[formats.Episode], *, project: Project) -> list[Episode]:
    return store_episodes(list(read_drafts(sources, project)), project=project)


@transaction.atomic
def store_episodes(drafts: Sequence[Episode], *, project: Project) -> list[Episode]:
    """The project's episode for each draft of one dataset. One is new only if its content is."""
    # Two imports of one dataset may run at once.
    lock("import", project.pk)
    for draft in drafts:
        draft.footage = footage_of(draft.description, draft.streams)
    known = _alike(drafts, project)
    matching.adopt_contents(drafts, known)
    matches = matching.match(drafts, known)
    new = [draft for draft, one in zip(drafts, matches, strict=True) if one is None]
    _name_for_good(new, project)
    _bring_along(drafts, matches, project)
    _link_to_displaced(new, project, apart_from={one.pk for one in matches if one})
    keep_erased(drafts, known, project)
    Episode.objects.bulk_create(new, batch_size=500)
    _link_to_passes([one for one in new if not one.erasure_id], project)

    moved = [
        one.pk for draft, one in zip(drafts, matches, strict=True) if one and _move(one, draft)
    ]
    enqueue(FOLLOW, moved, project=project.pk)
    stored = [one or draft for draft, one in zip(drafts, matches, strict=True)]
    # An upload or an archive may have brought erased files back.
    enqueue(CLEAR, {one.erasure_id for one in stored if one.erasure_id}, project=project.pk)
    return stored


def displaced_by(episodes: Sequence[Episode], *, project: Project) -> list[int]:
    """The project's older episodes whose places these have taken, or whose files have gone."""
    places = {(episode.root, episode.name): episode.pk for episode in episodes}
    known = project.episodes.filter(root__in={root for root, _ in places}, replaced=False)
    # Files that were episodes of their own, such as a video and its tracks, may now make one.
    current = set(places.values())
    absorbed = {(episode.root, file["path"]) for episode in episodes for file in episode.files}
    regrouped = _regrouped(known, episodes, absorbed)
    return [
        pk
        for pk, root, name in known.values_list("pk", "root", "name")
        if places.get((root, name)) != pk
        and (
            (root, name) in places
            or pk in regrouped
            or ((root, name) in absorbed and pk not in current)
            or not is_unchanged(Episode.objects.get(pk=pk))
        )
    ]


def _regrouped(
    known: QuerySet[Episode], episodes: Sequence[Episode], files: set[tuple[str, str]]
) -> set[int]:
    """Pictures and parts of bags whose files others now have, as cameras, takes or parts."""
    others = set(known.values_list("pk", flat=True)) - {episode.pk for episode in episodes}
    return {
        one.pk
        for some in chunks(others)
        for one in known.filter(pk__in=some, made_by=None)
        if all(log["source"]["kind"] == "topic" for log in one.description.get("logs", ()))
        and any((one.root, file["path"]) in files and not file["frames"] for file in one.files)
    }


def mark_replaced(episodes: Sequence[Episode], *, project: Project) -> None:
    for some in chunks(displaced_by(episodes, project=project)):
        project.episodes.filter(pk__in=some).update(replaced=True)


def _alike(drafts: Sequence[Episode], project: Project) -> list[Episode]:
    """The stored episodes that may hold the same recordings, oldest first."""
    found = {
        one
        for field in ("name", "content", "checksum")
        for some in chunks({getattr(draft, field) for draft in drafts} - {""})
        for one in project.episodes.filter(**{f"{field}__in": some})
    }
    return sorted(found, key=lambda one: one.pk)


def _name_for_good(new: Sequence[Episode], project: Project) -> None:
    """An episode keeps its digest when it is renamed, so one that takes its name needs another."""
    taken = set(project.episodes.values_list("digest", flat=True)) if new else set()
    for draft in new:
        facts = [draft.name, draft.description["instruction"], draft.content]
        digests = (digest([*facts, number] if number else facts) for number in count())
        draft.digest = next(free for free in digests if free not in taken)
        taken.add(draft.digest)


def _bring_along(
    drafts: Sequence[Episode], matches: Sequence[Episode | None], project: Project
) -> None:
    """A dataset that has moved takes along the episodes that it has lost, to be set aside there."""
    pairs = [(draft, one) for draft, one in zip(drafts, matches, strict=True) if one]
    found = {one.pk for _, one in pairs}
    moves = {one.root: draft.root for draft, one in pairs if one.root != draft.root}
    for old, new in moves.items():
        if locate(old).exists():
            continue
        there = project.episodes.filter(root=old, erasure=None)
        for some in chunks(set(there.values_list("pk", flat=True)) - found):
            for lost in there.filter(pk__in=some):
                _remember_place(lost)
            there.filter(pk__in=some).update(root=new)


def _remember_place(episode: Episode) -> None:
    episode.former_places.get_or_create(**{field: getattr(episode, field) for field in PLACE})


def _link_to_displaced(new: Sequence[Episode], project: Project, *, apart_from: set[int]) -> None:
    there = project.episodes.filter(root__in={draft.root for draft in new})
    left = set(there.values_list("pk", flat=True)) - apart_from
    displaced = [one for some in chunks(left) for one in there.filter(pk__in=some)]
    for draft, original in zip(new, matching.originals(new, displaced), strict=True):
        draft.original = original


def _link_to_passes(new: Sequence[Episode], project: Project) -> None:
    """Wherever the earlier pass lies, and before anything is measured or becomes gold."""
    recorded = project.episodes.filter(erasure=None, made_by=None)
    footages = {draft.footage for draft in new} - {""}
    others = recorded.filter(pk__lt=min((one.pk for one in new), default=0))
    known = [one for some in chunks(footages) for one in others.filter(footage__in=some)]
    Episode.objects.bulk_update(matching.link_passes(new, known), ["original"], batch_size=500)


def _move(known: Episode, draft: Episode) -> bool:
    """Bring a stored episode up to date. Returns whether its name or its files have changed."""
    draft.group = draft.group or known.group
    changed = [field for field in CHANGEABLE if getattr(known, field) != getattr(draft, field)]
    if not set(PLACE).isdisjoint(changed):
        _remember_place(known)
    for field in changed:
        setattr(known, field, getattr(draft, field))
    known.save(update_fields=changed)
    return "name" in changed or "files" in changed
