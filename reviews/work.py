"""Counting what people have said, to tell them before any of it stops counting."""

from dataclasses import astuple, dataclass
from operator import add

from django.db.models import Exists, OuterRef, QuerySet

from judgments.models import RULINGS, Judgment, Source

NOUNS = ("expert judgment", "label", "ruling")


@dataclass(frozen=True)
class Work:
    judgments: int = 0
    labels: int = 0
    rulings: int = 0

    @classmethod
    def of(cls, said: QuerySet[Judgment]) -> "Work":
        """Among these judgments. A changed label or ruling counts once, and a lifted one not."""
        later = Judgment.objects.filter(
            episode=OuterRef("episode"),
            rubric__standard=OuterRef("rubric__standard"),
            source__in=RULINGS,
            pk__gt=OuterRef("pk"),
        )
        rulings = said.filter(~Exists(later), source__in=RULINGS).exclude(verdict="abstain")
        return cls(
            judgments=said.filter(source=Source.EXPERT).count(),
            labels=said.filter(source=Source.IMPORT).values("episode").distinct().count(),
            rulings=rulings.count(),
        )

    def __add__(self, other: "Work") -> "Work":
        return Work(*map(add, astuple(self), astuple(other)))

    def __bool__(self) -> bool:
        return any(astuple(self))

    def __str__(self) -> str:
        counts = zip(astuple(self), NOUNS, strict=True)
        *most, last = [f"{n:,} {noun}{'s' * (n != 1)}" for n, noun in counts if n] or ["nothing"]
        return f"{', '.join(most)} and {last}" if most else last
