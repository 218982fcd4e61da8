"""What a caption audit flagged. A caption that it did not flag is unverified, never correct."""

from collections.abc import Sequence
from dataclasses import dataclass

from batches.advice import Advice
from episodes.models import Episode

ASPECTS = ("scene", "objects", "action")


@dataclass(frozen=True)
class Defects:
    episode: Episode
    captions: int
    flagged: int
    wrong: dict[str, int]

    @property
    def rate(self) -> float:
        return self.flagged / self.captions


def defects_in(advice: Sequence[Advice]) -> list[Defects]:
    found = []
    for one in advice:
        episode, spans = one.judgment.episode, one.answer.spans
        if (count := len(episode.description.get("captions", ()))) and not one.judgment.error:
            flagged = sum(not (span.scene and span.objects and span.action) for span in spans)
            wrong = {name: sum(not getattr(span, name) for span in spans) for name in ASPECTS}
            found.append(Defects(episode, count, flagged, wrong))
    return sorted(found, key=lambda one: (-one.rate, one.episode.name))
