"""How a project has read folders of videos, so that it goes on reading them so."""

from collections.abc import Iterable

from accounts.models import LOCAL, Project
from episodes.formats.folders import Held
from episodes.models import Episode
from episodes.store import store
from inputs.locations import Location, is_under, locate


def projects_for(given: str | None, name: str, root: Location) -> list[Project]:
    """The project that is named, or else those that have this folder, or had it before it moved."""
    local = Project.objects.filter(organisation__name=LOCAL).order_by("pk")
    if given:
        return list(local.filter(name=given))
    here = local.filter(pk__in=Episode.objects.filter(root=str(root)).values("project"))
    return list(here) or [
        project
        for project in local.filter(name=name)
        if any(map(is_vacated, project.episodes.values_list("root", flat=True).distinct()))
    ]


def is_vacated(root: str) -> bool:
    """Whether the folder is gone, or is an archive's, which is unpacked anew when it changes."""
    return not locate(root).exists() or is_under(locate(root), store().resolve() / "archives")


def held_by(projects: Iterable[Project]) -> Held:
    """The newest episodes have the last word."""
    held = Held()
    for project in projects:
        current = project.episodes.filter(replaced=False, made_by=None, erasure=None)
        for description in current.order_by("pk").values_list("description", flat=True).iterator():
            clips = {}
            for camera in () if description.get("logs") else description.get("cameras", ()):
                source = camera["source"]
                if source["kind"] in ("video", "numbered"):
                    path = source.get("path") or source["folder"]
                    clips[camera["name"]] = path, "path" in source
            held.add(clips)
    return held
