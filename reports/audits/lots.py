"""How far batches and their lots are on the way to release."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil

from django.db.models import Count, Q

from audits.lots import Lot
from audits.models import SpotCheck
from audits.statistics import chance_of_passing, sample_size
from batches.models import Batch, Decision, Intake


@dataclass(frozen=True)
class Release:
    lots: int = 0
    released: int = 0
    drawn: int = 0
    # Those whose Keeps experts are still reviewing.
    failed: int = 0

    @property
    def is_done(self) -> bool:
        return self.released == self.lots


@dataclass(frozen=True)
class Outlook:
    kept: int
    sample: int
    covered: int
    chances: list[tuple[float, float]]


@dataclass(frozen=True)
class Progress:
    done: int
    total: int


def releases_of(batches: Iterable[Batch]) -> dict[int, Release]:
    """By batch id, in two queries."""
    batches = list(batches)
    checks = SpotCheck.objects.filter(batch__in=batches).values_list("batch", "lot", "state")
    states = {(batch, lot): state for batch, lot, state in checks}
    lots = Intake.objects.filter(batch__in=batches).values_list("batch", "lot")
    undecided = Count("pk", filter=Q(decision=None, episode__replaced=False))
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for batch, lot, pending in lots.annotate(pending=undecided):
        state = states.get((batch, lot))
        counts[batch].update(
            lots=1,
            released=int(state == SpotCheck.State.RELEASED and not pending),
            drawn=int(state is not None),
            failed=int(state == SpotCheck.State.FAILED),
        )
    return {batch.pk: Release(**counts[batch.pk]) for batch in batches}


def outlook(lot: Lot) -> Outlook:
    """From decided episodes alone: a count of the others would tell of their votes."""
    covered = lot.audited.exclude(decision=None).count()
    kept = lot.kept.count() + covered
    sample = max(sample_size(kept, lot.limit), covered)
    shares = _true_shares(kept, lot.limit) if kept else []
    chances = [(share, chance_of_passing(kept, sample, lot.limit, share)) for share in shares]
    return Outlook(kept, sample, covered, chances)


def _true_shares(kept: int, limit: float) -> list[float]:
    """A fifth of the limit, half, and all of it, in whole episodes: 5% of 29 is no share of 29."""
    allowed = round(limit * kept, 6)
    counts = {round(allowed / 5), round(allowed / 2), ceil(allowed)}
    return [count / kept for count in sorted(counts)]


def progress(lot: Lot) -> Progress | None:
    """Through the sample, or after a failure through all that the votes kept."""
    check = lot.check
    if check is None or check.state == SpotCheck.State.RELEASED:
        return None
    if check.state == SpotCheck.State.CHECKING:
        heard = check.sample.exclude(decision=None).exclude(decision__decided_by=Decision.By.PANEL)
        return Progress(heard.count(), check.sample.count())
    left = lot.kept.count() + lot.pending.exclude(decisions=None).count()
    return Progress(max(0, check.kept - left), check.kept)
