"""How much gold there is: in each pool, and from each batch."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from batches.models import Batch, Intake
from batches.queries import batches_of, set_aside_in
from batches.states import CURRENT
from batches.stored_totals import grouped, rows_with
from jobs.planning import unindexed
from judgments.models import Assignment
from reviews.models import Agreement, Pool
from reviews.queries import IN_QUEUE, current_gold, settled_reviews, usable_gold
from rubrics.models import RubricVersion

SUREST_FIRST = (Agreement.UNANIMOUS, Agreement.MAJORITY, Agreement.SPLIT, Agreement.SINGLE)
USES = {
    Pool.TRAINING: "Teaches evaluators and experts",
    Pool.RANKING: "Qualifies panels, and ranks entries",
    Pool.SEALED: "Unopened, so it can certify",
    Pool.RETIRED: "Once sealed, and now as ranking",
}


@dataclass(frozen=True)
class GoldCounts:
    """Counts of current gold by pool, agreement and source."""

    counts: Counter[tuple[str, str, str]]

    @property
    def total(self) -> int:
        return self.counts.total()

    @property
    def unsure(self) -> int:
        return self._count(Agreement.MAJORITY) + self._count(Agreement.SPLIT)

    @property
    def pools(self) -> list["PoolCounts"]:
        return [
            PoolCounts(pool, use, {one: self._count(one, pool) for one in SUREST_FIRST})
            for pool, use in USES.items()
        ]

    @property
    def largest(self) -> int:
        return max(pool.total for pool in self.pools)

    @property
    def sources(self) -> list[tuple[str, dict[str, int]]]:
        found: dict[str, dict[str, int]] = {}
        for (pool, _, source), count in self.counts.items():
            found.setdefault(source, dict.fromkeys(Pool.values, 0))[pool] += count
        return sorted(found.items(), key=lambda row: (-sum(row[1].values()), row[0]))

    def _count(self, agreement: str, pool: str | None = None) -> int:
        return sum(
            n for (p, a, _), n in self.counts.items() if a == agreement and pool in (p, None)
        )


@dataclass(frozen=True)
class PoolCounts:
    pool: Pool
    use: str
    agreements: dict[Agreement, int]

    @property
    def total(self) -> int:
        return sum(self.agreements.values())


@dataclass(frozen=True)
class BatchGold:
    batch: Batch
    episodes: int
    gold: int


@dataclass(frozen=True)
class Progress(BatchGold):
    # Settled by experts, and not gold.
    settled: int
    waiting: int

    @property
    def rest(self) -> int:
        return self.episodes - self.gold - self.settled - self.waiting


def count_gold(rubric: RubricVersion) -> GoldCounts:
    rows = usable_gold(rubric).values_list("placement__pool", "agreement", "source")
    return GoldCounts(Counter({row[:3]: row[3] for row in rows.annotate(Count("pk"))}))


def gold_by_batch(rubric: RubricVersion) -> list[BatchGold]:
    """The batches under this standard that are still live, the newest first."""
    batches = batches_of(rubric.project).filter(rubric__standard=rubric.standard)
    episodes = dict(grouped(rows_with(rubric.project), "batch"))
    gold = _by_batch(Intake.objects.filter(CURRENT, _is_gold(rubric)))
    return [BatchGold(one, episodes[one.pk], gold[one.pk]) for one in batches if one.pk in episodes]


def progress_of(rubric: RubricVersion) -> list[Progress]:
    """Of the batches in `gold_by_batch`. Each count starts from few rows, or reads only indexes."""
    rows, live = gold_by_batch(rubric), Intake.objects.filter(CURRENT)
    batches, queue = [row.batch for row in rows], Assignment.objects.filter(IN_QUEUE)
    settled = _by_batch(
        live.filter(~_is_gold(rubric), episode__in=settled_reviews(rubric).values("episode"))
    )
    queued = Intake.objects.filter(
        unindexed(Q(episode__in=queue.values("episode"))), ~set_aside_in(batches), batch__in=batches
    )
    queued_gold = live.filter(_is_gold(rubric), Exists(queue.filter(episode=OuterRef("episode"))))
    waiting = _by_batch(queued) - _by_batch(queued_gold)
    return [
        Progress(row.batch, row.episodes, row.gold, settled[row.batch.pk], waiting[row.batch.pk])
        for row in rows
    ]


def _is_gold(rubric: RubricVersion) -> Q:
    return Q(episode__in=current_gold(rubric).values("episode"))


def _by_batch(intakes: QuerySet[Intake]) -> Counter[int]:
    return Counter(dict(intakes.values_list("batch").annotate(n=Count("*"))))
