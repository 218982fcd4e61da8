"""Who decided each batch, as the columns of an SVG, and the time that experts take."""

from collections.abc import Sequence
from dataclasses import dataclass

from accounts.models import Project
from batches.models import Batch, Decision, IntakeSummary
from batches.totals import Totals
from judgments.models import Judgment, Source
from reviews.queries import seconds_per_episode

LEFT, RIGHT, TOP, BOTTOM = 36, 496, 16, 126
WIDEST_SLOT = 76
# Below this width a column has no room for its labels.
LABELLED_SLOT = 30
LETTER = 6
# From the foot of a column upwards. A pending episode has no decider.
PARTS = {
    "people": (Decision.By.EXPERT, Decision.By.IMPORT, IntakeSummary.CUSTOMER),
    "waiting": ("",),
    "gates": (Decision.By.GATE,),
    "panel": (Decision.By.PANEL,),
}


@dataclass(frozen=True)
class Part:
    who: str
    episodes: int
    y: float
    height: float


@dataclass(frozen=True)
class Column:
    batch: Batch
    x: float
    width: float
    parts: list[Part]
    # Of all its episodes, so it can only rise while some are pending.
    peoples_share: float
    is_finished: bool
    # How much of its name fits under it. 0 if it is not labelled.
    letters: int

    @property
    def middle(self) -> float:
        return round(self.x + self.width / 2, 1)


def columns_of(batches: Sequence[Batch], totals: Totals) -> list[Column]:
    """A column for each of these batches, which must have episodes, in their order."""
    slot = min(WIDEST_SLOT, (RIGHT - LEFT) / max(len(batches), 1))
    columns = []
    for place, batch in enumerate(batches):
        ours = totals.where(batch=batch.pk)
        counts = {
            who: sum(ours.where(decided_by=one).episodes for one in deciders)
            for who, deciders in PARTS.items()
        }
        columns.append(
            Column(
                batch,
                x=round(LEFT + (place + 0.15) * slot, 1),
                width=round(0.7 * slot, 1),
                parts=_stacked(counts),
                peoples_share=counts["people"] / ours.episodes,
                is_finished=not counts["waiting"],
                letters=int(slot // LETTER) if slot >= LABELLED_SLOT else 0,
            )
        )
    return columns


def seconds_per_label(project: Project) -> float | None:
    """The experts' mean time for an episode at the workstation. None if none was timed."""
    return seconds_per_episode(
        Judgment.objects.filter(source=Source.EXPERT, rubric__project=project)
    )


def _stacked(counts: dict[str, int]) -> list[Part]:
    parts, y, total = [], float(BOTTOM), sum(counts.values())
    for who, episodes in counts.items():
        if episodes:
            height = (BOTTOM - TOP) * episodes / total
            y -= height
            parts.append(Part(who, episodes, round(y, 1), round(height, 1)))
    return parts
