"""Totals of the current summaries, kept as those change.

Triggers append each change of a summary to the totals, in the writer's own transaction, so no
writer can forget and none waits for another. A read adds up a cut and the changes, and is always
exact. A sweep folds the changes into the cuts, which only keeps reads short.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from hashlib import blake2b
from math import fsum
from operator import itemgetter
from typing import Any

from django.db import connection, transaction
from django.db.models import Aggregate, Count, Q, QuerySet, Sum

from accounts.models import Project
from batches.models import Total
from jobs.locks import lock
from jobs.sweeps import for_each

# Totals, or summaries. What they have in common has the same names, so one filter fits both.
Rows = QuerySet[Any]
CHANGE = "change"
BY_ORIGIN = ("verdict", "badness", "flagged", "reasons")
# The columns that each cut tells apart, beside the batch. A change has them all.
CUTS = {
    "outcome": (*BY_ORIGIN, "decided_by", "proof", "stage", "severity", "claimed", "flags", "tags"),
    # With all that an export asks beside the task.
    "task": ("task", "verdict", "badness", "reasons", "decided_by", "proof", "severity", "tags"),
    "session": ("session", *BY_ORIGIN),
    **{origin: (origin, "stage", *BY_ORIGIN) for origin in ("pipeline", "rig", "operator")},
}
TOLD_APART = tuple(dict.fromkeys(column for columns in CUTS.values() for column in columns))
SUMMED = ("duration_s", "segments", "lost_s", "lost_segments")
AMOUNTS = ("episodes", *SUMMED)
FOLDED_AT_ONCE = 2000


def rows_with(project: Project, *columns: str) -> Rows:
    """The fewest rows that tell these columns apart: a cut, or else the current summaries.

    Filter and group them by these columns and the batch alone, and count them with `episodes`.
    With no column named, they have all those of the cut `outcome`.
    Of `badness`, a cut knows only the whole number.
    """
    for name, told_apart in CUTS.items():
        if {*told_apart, "batch"}.issuperset(columns):
            return Total.objects.filter(project=project, cut__in=[name, CHANGE])
    return project.summaries.filter(current=True)


def episodes(rows: Rows, only: Q | None = None) -> Aggregate:
    """How many episodes these rows stand for."""
    if rows.model is Total:
        return Sum("episodes", filter=only, default=0)
    return Count("pk", filter=only)


def count(rows: Rows) -> int:
    return int(rows.aggregate(n=episodes(rows))["n"])


def grouped(rows: Rows, *columns: str, sums: Iterable[str] = ()) -> QuerySet[Any, tuple[Any, ...]]:
    """For each kind that has episodes: these columns, its episodes, and these sums."""
    added = {f"all_{name}": Sum(name) for name in sums}
    kinds: QuerySet[Any, tuple[Any, ...]] = (
        rows.values_list(*columns).annotate(n=episodes(rows), **added).exclude(n=0)
    )
    return kinds


def sweep() -> None:
    changed = Total.objects.filter(cut=CHANGE).values_list("project", flat=True)
    for_each(list(changed.distinct()), fold)


def fold(project_id: int) -> None:
    """Move a project's changes into its cuts. Nothing is left of a kind with no episodes."""
    while _fold_oldest(project_id) == FOLDED_AT_ONCE:
        pass


def recount(project: Project) -> None:
    """Make its totals again from its summaries."""
    copied = ", ".join(("project_id", "batch_id", *TOLD_APART, *SUMMED))
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # A change that committed between the next two statements would count twice.
            cursor.execute("LOCK TABLE batches_total IN EXCLUSIVE MODE")
        Total.objects.filter(project=project).delete()
        cursor.execute(
            f"INSERT INTO batches_total (cut, episodes, {copied}) SELECT %s, 1, {copied}"
            ' FROM batches_intakesummary WHERE project_id = %s AND "current"',
            [CHANGE, project.pk],
        )
    fold(project.pk)


@transaction.atomic
def _fold_oldest(project_id: int) -> int:
    # One at a time and oldest first, so that no summary leaves a cut before it has entered it.
    lock("totals", project_id)
    columns = ("batch_id", *TOLD_APART)
    with connection.cursor() as cursor:
        cursor.execute(
            "DELETE FROM batches_total WHERE id IN (SELECT id FROM batches_total"
            " WHERE cut = %s AND project_id = %s ORDER BY id LIMIT %s)"
            f" RETURNING {', '.join((*columns, *AMOUNTS))}",
            [CHANGE, project_id, FOLDED_AT_ONCE],
        )
        changes = cursor.fetchall()
    kinds = _added((_kind(row[: len(columns)]), row[len(columns) :]) for row in changes)
    for cut, told_apart in CUTS.items():
        narrowed = itemgetter(0, *map(columns.index, told_apart))
        _add_to(project_id, cut, _added((narrowed(kind), sums) for kind, sums in kinds.items()))
    return len(changes)


_BADNESS, _CLAIMED = (1 + TOLD_APART.index(name) for name in ("badness", "claimed"))


def _kind(values: Iterable[Any]) -> tuple[Any, ...]:
    kind = list(values)
    for place, narrow in ((_BADNESS, int), (_CLAIMED, bool)):
        if kind[place] is not None:
            kind[place] = narrow(kind[place])
    return tuple(kind)


def _added(rows: Iterable[tuple[Any, Any]]) -> dict[Any, list[float]]:
    """Each kind's amounts, unless they cancel out."""
    alike = defaultdict(list)
    for kind, amounts in rows:
        alike[kind].append(amounts)
    sums = {kind: list(map(fsum, zip(*some, strict=True))) for kind, some in alike.items()}
    return {kind: amounts for kind, amounts in sums.items() if any(amounts)}


def _add_to(project_id: int, cut: str, kinds: dict[Any, list[float]]) -> None:
    if not kinds:
        return
    columns = ("project_id", "cut", '"key"', "batch_id", *CUTS[cut], *AMOUNTS)
    added = ", ".join(f"{name} = batches_total.{name} + excluded.{name}" for name in AMOUNTS)
    rows: list[tuple[Any, ...]] = [
        (project_id, cut, _key(cut, kind), *kind, *sums) for kind, sums in kinds.items()
    ]
    emptied = [(row[2],) for row in rows if row[-len(AMOUNTS)] <= 0]
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO batches_total ({', '.join(columns)})"
            f" VALUES ({', '.join(['%s'] * len(columns))})"
            f' ON CONFLICT ("key") WHERE "key" IS NOT NULL DO UPDATE SET {added}',
            rows,
        )
        cursor.executemany('DELETE FROM batches_total WHERE "key" = %s AND episodes = 0', emptied)


def _key(cut: str, kind: tuple[Any, ...]) -> str:
    """A digest, since an index would take neither nulls as equal nor texts of any length."""
    return blake2b(json.dumps([cut, *kind]).encode(), digest_size=16).hexdigest()
