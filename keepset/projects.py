"""Which project a dataset belongs to when nobody names one."""

from itertools import chain, count
from math import ceil

from django.db.models import Q

from accounts.models import LOCAL, Project
from checks.recognising import resembles
from episodes.drafts import read_drafts
from episodes.held import is_vacated
from keepset.request import NAME_LIMIT, Request
from reviews.models import LabelRow

# How many episodes are decoded, to recognise a dataset of which every file has been encoded again.
SAMPLE = 5
ROOM_FOR_A_NUMBER = 8


def default_name(request: Request) -> tuple[str, list[str]]:
    """The name of the project that has this dataset, or else a free one, and what to tell the user.

    That is the dataset's own name, with as many parent folders as tell it from another dataset's.
    """
    parts, root = request.path.parts, str(request.episodes[0].root)
    names = ["/".join(parts[-n:])[-NAME_LIMIT:] for n in range(1, len(parts) + 1)]
    stem = names[0][: NAME_LIMIT - ROOM_FOR_A_NUMBER]
    alike = Q(name__in=names) | Q(name__startswith=f"{stem} (")
    projects = list(Project.objects.filter(alike, organisation__name=LOCAL).order_by("-pk"))
    roots = {one: set(one.episodes.values_list("root", flat=True).distinct()) for one in projects}

    here = [one for one in projects if root in roots[one]]
    moved = [one for one in projects if any(map(is_vacated, roots[one]))]
    for project in dict.fromkeys([*here, *moved]):
        if _has(project, request, same_place=project in here):
            return project.name, []

    taken = {one.name for one in projects if roots[one]}
    numbered = (f"{stem} ({n})" for n in count(2))
    name = next(one for one in chain(names, numbered) if one not in taken)
    return name, [
        f"The project {other.name} has none of these recordings, so they begin a new one. "
        "To add recordings to a project, give its name with --project."
        for other in [*here, *moved][:1]
    ]


def _has(project: Project, request: Request, *, same_place: bool) -> bool:
    """Whether the project has any of the dataset's recordings, or had this dataset in its place."""
    for draft in read_drafts(request.episodes, project):
        known = Q(content=draft.content) | Q(checksum=draft.checksum)
        if draft.checksum and project.episodes.filter(known).exists():
            return True
    if same_place and (_has_its_labels(project, request) or _lists_the_same(project, request)):
        return True
    found = resembles(request.episodes[:: ceil(len(request.episodes) / SAMPLE)], project)
    return same_place if found is None else found


def _has_its_labels(project: Project, request: Request) -> bool:
    rows = LabelRow.objects.filter(episode__project=project)
    return bool(request.labels and rows.filter(file=request.labels.sha256).exists())


def _lists_the_same(project: Project, request: Request) -> bool:
    """Whether names and instructions match. Reprocessing keeps those, though pictures change."""
    there = project.episodes.filter(root=str(request.episodes[0].root), replaced=False)
    listed = {(one.name, one.description["instruction"]) for one in there.iterator()}
    return listed == {(one.name, one.instruction) for one in request.episodes}
