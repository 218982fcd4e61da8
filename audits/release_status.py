"""How far batches and their lots are on the way to release."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil

from django.db.models import Count, Exists, OuterRef, Q

from audits.lots import AUDITED, KEPT, MOVED_AWAY, UNDECIDED, UNHEARD, UNVOTED, Lot
from audits.models import Alarm, SpotCheck
from audits.statistics import chance_of_passing, sample_size
from batches.models import Batch, Intake
from batches.queries import replaced_in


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
    """How far each batch is released, by its id, in two queries."""
    batches = list(batches)
    ours = Intake.objects.filter(batch__in=batches)
    undecided = Intake.objects.filter(UNDECIDED, episode__replaced=False)
    pending = Exists(undecided.filter(batch=OuterRef("batch"), lot=OuterRef("lot")))
    checks = SpotCheck.objects.filter(batch__in=batches).values_list(
        "batch", "lot", "state", pending
    )
    states = {(batch, lot): (state, waits) for batch, lot, state, waits in checks}
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for batch, lot in ours.values_list("batch", "lot").distinct():
        state, waits = states.get((batch, lot), (None, False))
        counts[batch].update(
            lots=1,
            released=int(state == SpotCheck.State.RELEASED and not waits),
            drawn=int(state is not None),
            failed=int(state == SpotCheck.State.FAILED),
        )
    return {batch.pk: Release(**counts[batch.pk]) for batch in batches}


@dataclass(frozen=True)
class Figures:
    size: int = 0
    pending: int = 0
    kept: int = 0
    # Decided audits that the votes kept, which count unless a panel has had an alarm.
    audited: int = 0
    alarmed: int = 0
    unvoted: int = 0
    shelved: int = 0

    @property
    def obstacle(self) -> str | None:
        """Why the lot cannot be drawn now, if it cannot."""
        if self.shelved:
            return "Its episodes have since been submitted under another rubric version."
        waiting = f"Episodes that still await votes or experts: {self.unvoted:,}."
        return waiting if self.unvoted else None


def figures_of(batch: Batch, lots: Sequence[Lot]) -> list[Figures]:
    """Count each of these lots' episodes, in one query."""
    kinds = {
        "size": Q(),
        "pending": UNDECIDED,
        "kept": KEPT,
        "audited": AUDITED & ~UNDECIDED,
        "alarmed": Q(panel__in=Alarm.objects.values("panel")),
        "unvoted": UNVOTED,
        "shelved": MOVED_AWAY,
    }
    intakes = batch.intakes.filter(lot__in=[lot.number for lot in lots])
    rows = intakes.exclude(episode__in=replaced_in([batch])).values_list("lot")
    counts = rows.annotate(**{f"{kind}_count": Count("pk", filter=q) for kind, q in kinds.items()})
    found = {number: Figures(*figures) for number, *figures in counts}
    return [found.get(lot.number, Figures()) for lot in lots]


def outlook(lot: Lot, figures: Figures) -> Outlook:
    """What a draw would sample now. Undecided episodes are left out, lest it reveal their votes."""
    covered = 0 if figures.alarmed else figures.audited
    kept = figures.kept + covered
    sample = max(sample_size(kept, lot.limit), covered)
    shares = _true_shares(kept, lot.limit) if kept else []
    chances = [(share, chance_of_passing(kept, sample, lot.limit, share)) for share in shares]
    return Outlook(kept, sample, covered, chances)


def _true_shares(kept: int, limit: float) -> list[float]:
    """A fifth of the limit, half, and all of it, in whole episodes: 5% of 29 is no share of 29."""
    allowed = round(limit * kept, 6)
    counts = {round(allowed / 5), round(allowed / 2), ceil(allowed)}
    return [count / kept for count in sorted(counts)]


def progress(lot: Lot, check: SpotCheck | None) -> Progress | None:
    """How far experts are through the sample or, after a failure, all that the votes kept."""
    if check is None or check.state == SpotCheck.State.RELEASED:
        return None
    if check.state == SpotCheck.State.CHECKING:
        heard = check.sample.exclude(UNHEARD)
        return Progress(heard.count(), check.sample.count())
    left = lot.kept.count() + lot.pending.exclude(decisions=None).count()
    return Progress(max(0, check.kept - left), check.kept)
