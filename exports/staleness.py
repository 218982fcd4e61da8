"""Which finished exports hold episodes that are no longer kept."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from django.db.models import Count

from accounts.models import Project
from batches.models import IntakeSummary
from exports.models import Export, Packed

NO_ZIP = "Its zip was not in the backup, and Keepset no longer tells if it is stale. Export again."


def give_up_lost_exports() -> None:
    for export in Export.objects.filter(state=Export.State.READY):
        if isinstance(export.file, Path) and not export.file.is_file():
            Export.objects.filter(pk=export.pk).update(state=Export.State.FAILED, error=NO_ZIP)


def no_longer_kept(project: Project, exports: Iterable[Export]) -> Counter[int]:
    """How many such episodes each export holds, by its id. One that went in undecided may wait."""
    counts: Counter[int] = Counter()
    ready = [export for export in exports if export.state == Export.State.READY]
    if not ready:
        return counts
    current = project.summaries.filter(current=True)
    replaced = project.summaries.filter(current=False, intake__episode__replaced=True)
    for summaries, undecided in (
        (current.filter(verdict__in=["reject", "rework"]), [False, True]),
        (current.filter(verdict=IntakeSummary.PENDING), [False]),
        (replaced, [False, True]),
    ):
        held = Packed.objects.filter(
            episode__in=summaries.values("intake__episode"),
            undecided__in=undecided,
            export__in=ready,
        )
        counts.update(dict(held.values_list("export").annotate(Count("pk"))))
    return counts
