"""Failure reasons by where episodes came from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np
from django.db.models import Q

from batches.counting import NOTHING
from batches.models import IntakeSummary
from batches.stored_totals import Rows, grouped
from batches.summaries import names_in
from records.checking import snapshot
from web.episodes.filters import NONE
from web.overview.outliers import Counts, Outlier, outlier
from web.overview.scope import Scope

DIMENSIONS = {
    "pipeline": "Pipeline version",
    "rig": "Rig",
    "operator": "Operator",
    "session": "Session",
}
# Named as the episodes page's filters are. The two are never added up: judges find what no check
# can, so a group would look worse merely for having been judged sooner.
BASES = {"flagged": "Flagged by checks", "reason": "Found in decisions"}
AMONG = {"flagged": "measured", "reason": "decided"}
OUTCOME = ("flagged", "reasons", "verdict")
MOST_PER_REASON = 5


@dataclass(frozen=True)
class Share:
    """Of one group's episodes, those with one reason."""

    dimension: str
    group: str
    basis: str
    reason: str
    failed: int
    episodes: int

    @property
    def rate(self) -> float:
        return self.failed / self.episodes if self.episodes else 0

    @property
    def filters(self) -> dict[str, str]:
        return {self.dimension: self.group, self.basis: self.reason}

    @property
    def kind(self) -> str:
        return DIMENSIONS[self.dimension]


@dataclass(frozen=True)
class StandOut:
    share: Share
    rest_failed: int
    rest: int
    log_p: float

    @property
    def rest_rate(self) -> float:
        return self.rest_failed / self.rest


@dataclass(frozen=True)
class Row:
    dimension: str
    group: str
    basis: str
    episodes: int
    # Each with whether it stands out.
    shares: list[tuple[Share, bool]]

    @property
    def filters(self) -> dict[str, str]:
        return {self.dimension: self.group, "among": AMONG[self.basis]}


class Kinds:
    """Measured episodes, with those that are alike in every way here counted as one kind."""

    def __init__(
        self, rows: Sequence[tuple[Any, ...]], places: Mapping[str, dict[str, int]]
    ) -> None:
        """Each row has a group for each of these dimensions, then `OUTCOME`, and then a count."""
        columns = list(zip(*rows, strict=True)) or [()] * (len(places) + len(OUTCOME) + 1)
        *origins, flagged, reasons, verdicts, counts = columns
        self._places = places
        self.groups = {
            name: _coded(column, places[name]) for name, column in zip(places, origins, strict=True)
        }
        measured = np.array(counts, dtype=np.int64)
        decided = measured * np.array([one != IntakeSummary.PENDING for one in verdicts], bool)
        self.episodes = {"flagged": measured, "reason": decided}
        self.failed = {"flagged": _failed(flagged, measured), "reason": _failed(reasons, decided)}

    def by_group(self, dimension: str, counts: Counts) -> Counts:
        size = len(self._places[dimension])
        return np.bincount(self.groups[dimension], counts, size).astype(np.int64)

    def tally(self, dimension: str, basis: str, reason: str, among: Any = 1) -> Counts:
        """Each group's episodes, and beneath them those that failed."""
        episodes = self.episodes[basis]
        both = (episodes, self.failed[basis].get(reason, 0 * episodes))
        return np.array([self.by_group(dimension, counts * among) for counts in both])


class Causes:
    """It reads the totals by each dimension, and only the summaries of groups that stand out."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.names: dict[str, list[str]] = {}
        self._places: dict[str, dict[str, int]] = {}
        self._by: dict[str, Kinds] = {}
        with snapshot():
            hidden = _as_pending(scope.hidden)
            for place, dimension in enumerate(DIMENSIONS):
                rows = _totals(scope.rows_with(dimension, "badness", *OUTCOME), dimension)
                rows += [(row[place], *row[len(DIMENSIONS) :]) for row in hidden]
                self._places[dimension] = places = _places(row[0] for row in rows)
                self.names[dimension] = [name or NONE for name in places]
                self._by[dimension] = Kinds(rows, {dimension: places})
            self._on_each_basis = self._search(hidden)

    def episodes(self, basis: str) -> int:
        return int(self._by["rig"].episodes[basis].sum())

    def reasons(self, basis: str) -> dict[str, int]:
        """The commonest first."""
        counts = {name: int(x.sum()) for name, x in self._by["rig"].failed[basis].items()}
        return dict(sorted(filter(itemgetter(1), counts.items()), key=lambda x: (-x[1], x[0])))

    @cached_property
    def comparable(self) -> list[str]:
        return [dimension for dimension, names in self.names.items() if len(names) > 1]

    @cached_property
    def stand_outs(self) -> list[StandOut]:
        """The surest first, and each once, though both flags and decisions may show it."""
        found: dict[tuple[str, str, str], StandOut] = {}
        for one in sorted(self._on_each_basis, key=lambda one: one.log_p):
            found.setdefault((one.share.dimension, one.share.group, one.share.reason), one)
        return list(found.values())

    def ranked(self, dimension: str, basis: str) -> list[int]:
        """Groups that stand out, and then the rest by their failures beyond the average."""
        kinds = self._by[dimension]
        episodes = kinds.episodes[basis]
        n = kinds.by_group(dimension, episodes)
        x = kinds.by_group(dimension, sum(kinds.failed[basis].values(), np.zeros_like(episodes)))
        excess = (x - n * x.sum() / max(n.sum(), 1)).tolist()
        shares = (one.share for one in self._on_each_basis)
        called = {one.group for one in shares if (one.dimension, one.basis) == (dimension, basis)}
        names = self.names[dimension]
        return sorted(
            np.flatnonzero(n).tolist(), key=lambda i: (names[i] not in called, -excess[i])
        )

    def rows(self, dimension: str, basis: str, groups: Sequence[int]) -> list[Row]:
        called = {one.share for one in self._on_each_basis}
        columns = [self._shares(dimension, groups, basis, reason) for reason in self.reasons(basis)]
        return [
            Row(
                dimension,
                row[0].group,
                basis,
                row[0].episodes,
                [(one, one in called) for one in row],
            )
            for row in zip(*columns, strict=True)
        ]

    def _search(self, hidden: list[tuple[Any, ...]]) -> list[StandOut]:
        """Once a group is called out for a reason, its episodes are set aside for that reason.

        Or else a bad pipeline version would convict every session, rig and operator that used it.
        """
        found: dict[tuple[str, str], list[Outlier]] = {
            (basis, reason): [] for basis in BASES for reason in sorted(self.reasons(basis))
        }
        tests = sum(len(self.names[one]) for one in self.comparable) * len(found)
        rows, read = list(hidden), {dimension: set[str]() for dimension in DIMENSIONS}
        for turn in range(MOST_PER_REASON):
            if not (going := {key: so_far for key, so_far in found.items() if len(so_far) == turn}):
                break
            rows += self._unread([one for so_far in going.values() for one in so_far], read)
            aside = Kinds(rows, self._places)
            for key, so_far in going.items():
                among = np.any([aside.groups[one.dimension] == one.group for one in so_far], axis=0)
                left = {
                    name: self._by[name].tally(name, *key) - aside.tally(name, *key, among)
                    for name in self.comparable
                }
                so_far += filter(None, [outlier(left, comparisons=tests)])
        return [
            StandOut(share, one.rest_failed, one.rest, one.log_p)
            for key, so_far in found.items()
            for one in so_far
            for share in self._shares(one.dimension, [one.group], *key)
        ]

    def _unread(self, groups: list[Outlier], read: dict[str, set[str]]) -> list[tuple[Any, ...]]:
        """The kinds of these groups' episodes, but for those in the groups that have been read."""
        earlier, wanted = _in_any(read), defaultdict(set)
        for one in groups:
            name = list(self._places[one.dimension])[one.group]
            if name not in read[one.dimension]:
                wanted[one.dimension].add(name)
                read[one.dimension].add(name)
        # A batch's own index reads its summaries in the order in which they lie.
        ours = (self._scope.batch or self._scope.project).summaries
        return _measured(ours.filter(_in_any(wanted), ~earlier, current=True), *DIMENSIONS)

    def _shares(
        self, dimension: str, groups: Sequence[int], basis: str, reason: str
    ) -> list[Share]:
        names, (n, x) = self.names[dimension], self._by[dimension].tally(dimension, basis, reason)
        return [Share(dimension, names[i], basis, reason, int(x[i]), int(n[i])) for i in groups]


def _measured(rows: Rows, *dimensions: str) -> list[tuple[Any, ...]]:
    return list(grouped(rows.exclude(badness=None), *dimensions, *OUTCOME))


def _totals(totals: Rows, dimension: str) -> list[tuple[Any, ...]]:
    """As `_measured`, but a kind may come in several rows, which spares sorting them all."""
    rows = list(totals.exclude(badness=None).values_list(dimension, *OUTCOME, "episodes"))
    left = Counter[str]()
    for row in rows:
        left[row[0]] += row[-1]
    return [row for row in rows if left[row[0]]]


def _as_pending(hidden: Rows) -> list[tuple[Any, ...]]:
    """Rows that take these episodes away, and put them back as pending."""
    return [
        (*same, *outcome)
        for *same, reasons, verdict, n in _measured(hidden, *DIMENSIONS)
        for outcome in ((reasons, verdict, -n), ("", IntakeSummary.PENDING, n))
    ]


def _in_any(groups: Mapping[str, set[str]]) -> Q:
    among = ((f"{dimension}__in", sorted(names)) for dimension, names in groups.items())
    return Q(NOTHING, *among, _connector=Q.OR)


def _places(names: Iterable[str]) -> dict[str, int]:
    return {name: place for place, name in enumerate(sorted(set(names)))}


def _coded(column: Sequence[str], places: dict[str, int]) -> Counts:
    return np.fromiter(map(places.__getitem__, column), np.int64, len(column))


def _failed(column: Sequence[str], episodes: Counts) -> dict[str, Counts]:
    cells = _places(column)
    lists, codes = [names_in(cell) for cell in cells], _coded(column, cells)
    return {
        reason: episodes * np.array([reason in names for names in lists])[codes]
        for reason in sorted({reason for names in lists for reason in names})
    }
