"""Counting the current summaries that meet conditions, from the totals wherever those can tell."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Case, Count, Q, Value, When

from accounts.models import Project
from batches.models import IntakeSummary, Total
from batches.stored_totals import Rows, grouped, rows_with
from records.checking import snapshot

NOTHING = Q(pk__in=[])
# These pick out a few episodes one by one, which no total can.
BY_ID = ("pk__in", "intake__episode__in")
# This holds of all that the totals count.
CURRENT = ("current", True)
ALL = 2**62


def count_by_first(project: Project, where: Q, conditions: Sequence[Q]) -> list[int]:
    """Of those that meet `where`, how many meet each condition first, and then how many meet none.

    The totals are counted as if no episode were picked out, and then those that are, are moved.
    Compare `badness` only by `gte` or `lt` with a whole number.
    """
    exact = [where & Q(project=project), *conditions]
    plain = [_for_totals(one) for one in exact]
    leaves = [leaf for one in (where, *conditions) for leaf in _leaves(one) if leaf != CURRENT]
    picked = [leaf for leaf in leaves if _is_by_id(leaf) and leaf[1] not in ([], set())]
    rows = rows_with(project, *(_column(leaf) for leaf in leaves if not _is_by_id(leaf)))
    if rows.model is not Total:
        return count_in(rows.filter(where), conditions)
    with snapshot():
        # The last is for those that do not meet `where`.
        counts = [*count_in(rows.filter(plain[0]), plain[1:]), 0]
        ids = [IntakeSummary.objects.filter(leaf).values("pk") for leaf in picked]
        chosen = Q(pk__in=ids[0].union(*ids[1:])) if ids else NOTHING
        few = IntakeSummary.objects.filter(chosen, current=True)
        # The next query takes longer to build than this one to answer.
        if few.exists():
            moves = few.annotate(was=_place(plain), place=_place(exact))
            for was, place, n in grouped(moves, "was", "place"):
                counts[was] -= n
                counts[place] += n
    return counts[:-1]


def count_in(rows: Rows, conditions: Sequence[Q]) -> list[int]:
    """How many of these rows' episodes meet each condition first, and then how many meet none."""
    placed, places = rows.annotate(place=_first(conditions)), range(len(conditions) + 1)
    if rows.model is Total:
        found = dict(grouped(placed, "place"))
        return [found.get(place, 0) for place in places]
    # Grouping would sort them all. Under a limit, each one's place is worked out only once.
    counts = {f"in_{place}": Count("place", filter=Q(place=place)) for place in places}
    return list(placed.values("place")[:ALL].aggregate(**counts).values())


def _first(conditions: Sequence[Q]) -> Case:
    whens = (When(one, then=place) for place, one in enumerate(conditions))
    return Case(*whens, default=Value(len(conditions)))


def _place(conditions: Sequence[Q]) -> Case:
    return Case(When(conditions[0], then=_first(conditions[1:])), default=Value(-1))


def _leaves(condition: Q) -> Iterator[Any]:
    for child in condition.children:
        yield from _leaves(child) if isinstance(child, Q) else [child]


def _is_by_id(leaf: Any) -> bool:
    return isinstance(leaf, tuple) and leaf[0] in BY_ID


def _column(leaf: Any) -> str:
    return str(leaf[0]).partition("__")[0] if isinstance(leaf, tuple) else "an expression"


def _for_totals(condition: Any) -> Any:
    if condition == CURRENT:
        return ~NOTHING
    if not isinstance(condition, Q):
        return NOTHING if _is_by_id(condition) else condition
    children = map(_for_totals, condition.children)
    return Q(*children, _connector=condition.connector, _negated=condition.negated)
