"""Which episodes an erasure takes."""

from collections.abc import Iterable, Iterator, Sequence

from django.db.models import Q, QuerySet

from accounts.models import Project
from batches.models import Batch
from batches.queries import batches_of
from checks.models import Measured
from episodes.lineage import named_original
from episodes.models import Episode
from episodes.passes import IS_PASS
from inputs.errors import BadInput
from records.chunking import chunks


def chosen(
    project: Project, *, names: Sequence[str], groups: Sequence[str], batches: Sequence[str]
) -> set[int]:
    """The ids of these episodes. A name means all that have had it, and must match some."""
    wanted = [
        *((f"episode {name!r}", Q(name=name) | Q(digest=name)) for name in names),
        *((f"group {group!r}", Q(group=group) & ~Q(group="")) for group in groups),
        *((f"batch {batch!r}", Q(intakes__batch__in=_named(project, batch))) for batch in batches),
    ]
    ids: set[int] = set()
    for what, condition in wanted:
        found = _ids(project.episodes.filter(condition))
        if not found:
            raise BadInput(f"The project has no {what}. Nothing was erased.")
        ids.update(found)
    return ids


def with_derived(project: Project, ids: Iterable[int]) -> set[int]:
    """With their exact copies and other passes, and all that a fix or a pipeline made from them."""
    found, new = set[int](), set(ids)
    while new:
        found |= new
        generation: set[int] = set()
        for some in chunks(new):
            contents = Episode.objects.filter(pk__in=some).values("content")
            generation |= _ids(project.episodes.filter(content__in=contents))
            generation |= _ids(project.episodes.filter(made_by__intake__episode__in=some))
            passes = project.episodes.filter(IS_PASS)
            generation |= _ids(passes.filter(original__in=some))
            generation |= set(passes.filter(pk__in=some).values_list("original", flat=True))
            # A recording that merely took another's place names no original.
            reworks = project.episodes.filter(original__in=some)
            generation |= {one.pk for one in reworks if named_original(one)}
        new = generation - found
    return found


def relatives(ids: set[int]) -> list[str]:
    """Episodes that stay, and that may show the same: in words, for the operator."""
    said = set()
    for some in chunks(ids):
        erased = Episode.objects.filter(pk__in=some)
        copies = Measured.objects.filter(episode__in=some).values("duplicate_of")
        for why, condition in (
            ("an original", Q(pk__in=erased.values("original"))),
            ("a later import in the same place", Q(original__in=some)),
            ("a near copy", Q(pk__in=copies)),
            ("a near copy", Q(measured__duplicate_of__in=some)),
            ("the same recording", Q(content__in=erased.values("content"))),
        ):
            rows = Episode.objects.filter(condition, erasure=None)
            for pk, name, project in rows.values_list("pk", "name", "project__name"):
                if pk not in ids:
                    said.add(f"{name!r} in project {project!r}: {why}")
    return sorted(said)


def episodes_in(ids: Iterable[int]) -> Iterator[Episode]:
    for some in chunks(sorted(ids)):
        yield from Episode.objects.filter(pk__in=some).defer("description").order_by("pk")


def _ids(episodes: QuerySet[Episode]) -> set[int]:
    return set(episodes.values_list("pk", flat=True))


def _named(project: Project, name: str) -> list[Batch]:
    found = [one for one in batches_of(project) if name in (one.name, str(one.public_id))]
    if len(found) > 1:
        ids = ", ".join(str(one.public_id) for one in found)
        raise BadInput(f"Several batches are named {name!r}. Give one by its id: {ids}.")
    return found
