from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from accounts.models import Project
from episodes import formats
from episodes.digests import SourceChanged, ensure_unchanged, sha256
from episodes.lineage import named_original
from episodes.models import Episode
from records.statements import digest


def import_episodes(sources: Iterable[formats.Episode], *, project: Project) -> Iterator[Episode]:
    """The project's episode for each source. One is new only if its content is."""
    # Many episodes may share a file, and each look at an object is a request.
    digest_of = lru_cache(maxsize=64)(sha256)
    for source in sources:
        files = [
            {
                "path": part.path,
                "frames": part.frames and list(part.frames),
                "rows": part.rows and list(part.rows),
                "sha256": digest_of(source.root / part.path),
            }
            for part in source.parts()
        ]
        yield _store(source, files, project)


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


def _store(source: formats.Episode, files: list[dict[str, Any]], project: Project) -> Episode:
    present = [[file["sha256"], file["frames"], file["rows"]] for file in files if file["sha256"]]
    content = digest(present or source.name)
    current = {
        "root": str(source.root),
        "description": source.model_dump(mode="json", exclude={"root", "group"}),
        "files": files,
        "replaced": False,
        **({"group": source.group} if source.group else {}),
    }
    episode, is_new = project.episodes.get_or_create(
        digest=digest([source.name, source.instruction, content]),
        defaults={"name": source.name, "content": content, **current},
    )
    if is_new:
        _link_to_displaced(episode)
    if any(getattr(episode, field) != value for field, value in current.items()):
        project.episodes.filter(pk=episode.pk).update(**current)
        episode.refresh_from_db()
    return episode
