import time
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from django.db import transaction

from accounts.models import Project
from episodes import formats
from episodes.digests import SourceChanged, ensure_unchanged, remember, sha256
from episodes.erased import CLEAR, keep_erased
from episodes.lineage import named_original
from episodes.models import Episode, FileDigest
from inputs.locations import Location
from jobs.actions import owe
from jobs.locks import lock
from records.statements import digest

# Episodes are stored together once there are this many, or reading them has taken this long.
CHUNK, CHUNK_S = 200, 1
CHANGEABLE = ("root", "description", "files", "replaced", "group")


def import_episodes(sources: Iterable[formats.Episode], *, project: Project) -> Iterator[Episode]:
    """The project's episode for each source. One is new only if its content is."""
    learnt: list[FileDigest] = []
    # Many episodes may share a file, and each look at an object is a request.
    digest_of = lru_cache(maxsize=64)(partial(sha256, learnt=learnt))
    remaining = iter(sources)
    erasures: set[int] = set()
    while drafts := _read_some(remaining, digest_of, project):
        remember(learnt)
        learnt.clear()
        stored = _store(drafts, project)
        erasures.update(one.erasure_id for one in stored if one.erasure_id)
        yield from stored
    # An upload or an archive may have brought the files back. Only now is it known who shares them.
    if erasures:
        owe(CLEAR, erasures, project=project.pk)


def mark_replaced(episodes: list[Episode], *, project: Project) -> None:
    """Set aside the project's older episodes that these displace, or whose files have gone."""
    places = {(episode.root, episode.name): episode.pk for episode in episodes}
    known = project.episodes.filter(root__in={root for root, _ in places}, replaced=False)
    for pk, root, name in known.values_list("pk", "root", "name"):
        if places.get((root, name)) != pk and ((root, name) in places or _has_changed(pk)):
            project.episodes.filter(pk=pk).update(replaced=True)


def _has_changed(episode_id: int) -> bool:
    try:
        ensure_unchanged(Episode.objects.get(pk=episode_id))
    except SourceChanged:
        return True
    return False


def _link_to_displaced(episode: Episode) -> None:
    """Other content at the same place and name is a rework, unless it names another original."""
    namesakes = Episode.objects.filter(project=episode.project_id, name=episode.name)
    older = namesakes.filter(root=episode.root).exclude(pk=episode.pk)
    displaced = min(older, key=lambda one: (one.replaced, -one.pk), default=None)
    if displaced and named_original(episode) in ("", named_original(displaced)):
        episode.original = displaced
        episode.save(update_fields=["original"])


def _read_some(
    sources: Iterator[formats.Episode],
    digest_of: Callable[[Location], str | None],
    project: Project,
) -> list[Episode]:
    drafts, until = [], time.monotonic() + CHUNK_S
    for source in islice(sources, CHUNK):
        files = [
            {
                "path": part.path,
                "frames": part.frames and list(part.frames),
                "rows": part.rows and list(part.rows),
                "sha256": digest_of(source.root / part.path),
            }
            for part in source.parts()
        ]
        drafts.append(_draft(source, files, project))
        if time.monotonic() > until:
            break
    return drafts


def _draft(source: formats.Episode, files: list[dict[str, Any]], project: Project) -> Episode:
    present = [[file["sha256"], file["frames"], file["rows"]] for file in files if file["sha256"]]
    content = digest(present or source.name)
    return Episode(
        project=project,
        name=source.name,
        root=str(source.root),
        description=source.model_dump(mode="json", exclude={"root", "group"}),
        files=files,
        content=content,
        digest=digest([source.name, source.instruction, content]),
        group=source.group or "",
    )


@transaction.atomic
def _store(drafts: list[Episode], project: Project) -> list[Episode]:
    # Two imports of one dataset may run at once.
    lock("import", project.pk)
    keep_erased(drafts, project.pk)
    names = {draft.name for draft in drafts}
    namesakes = {one.digest: one for one in project.episodes.filter(name__in=names)}
    places = {(one.root, one.name) for one in namesakes.values()}
    new = {draft.digest: draft for draft in drafts if draft.digest not in namesakes}
    Episode.objects.bulk_create(new.values())
    for draft in drafts:
        if known := namesakes.get(draft.digest):
            draft.group = draft.group or known.group
            _bring_up_to_date(known, draft)
        elif (draft.root, draft.name) in places:
            _link_to_displaced(new[draft.digest])
    stored = namesakes | new
    return [stored[draft.digest] for draft in drafts]


def _bring_up_to_date(known: Episode, draft: Episode) -> None:
    changed = [field for field in CHANGEABLE if getattr(known, field) != getattr(draft, field)]
    if {"root", "files"} & set(changed):
        known.former_places.get_or_create(root=known.root, files=known.files)
    for field in changed:
        setattr(known, field, getattr(draft, field))
    known.save(update_fields=changed)
