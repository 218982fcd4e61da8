"""Which finished exports hold episodes that are no longer kept."""

from collections import Counter
from collections.abc import Iterable

from django.db.models import Count

from accounts.models import Project
from batches.models import Line
from reports.models.exports import Export, Packed


def no_longer_kept(project: Project, exports: Iterable[Export]) -> Counter[int]:
    """How many such episodes each export holds, by its id. One that went in undecided may wait."""
    counts: Counter[int] = Counter()
    ready = [export for export in exports if export.state == Export.State.READY]
    if not ready:
        return counts
    current = project.lines.filter(current=True)
    replaced = project.lines.filter(current=False, intake__episode__replaced=True)
    for lines, undecided in (
        (current.filter(verdict__in=["reject", "rework"]), [False, True]),
        (current.filter(verdict=Line.PENDING), [False]),
        (replaced, [False, True]),
    ):
        held = Packed.objects.filter(
            episode__in=lines.values("intake__episode"), undecided__in=undecided, export__in=ready
        )
        counts.update(dict(held.values_list("export").annotate(Count("pk"))))
    return counts
