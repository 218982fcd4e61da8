"""What the models say, and how their words are weighed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from evaluators.calls.questions import Phrase, Reply, Seconds, Sentences
from evaluators.watchers.cross_check.points import Point

MOST_OBJECTS = 6

Word = Literal["yes", "no", "unclear"]


class Objects(Reply):
    objects: list[Phrase] = Field(max_length=MOST_OBJECTS)


class Sighting(Reply):
    seen: Sentences
    time_s: Seconds
    until_s: Seconds | None
    place: Phrase
    camera: Phrase
    answer: Word


class Numbered(Reply):
    question: int
    finding: Sighting


class Answers(Reply):
    answers: list[Numbered]

    def to(self, number: int) -> Sighting | None:
        """None if the model skipped it, or answered it both ways."""
        given = [one.finding for one in self.answers if one.question == number]
        return given[0] if len({one.answer for one in given}) == 1 else None


@dataclass(frozen=True)
class Finding:
    point: Point
    answer: Word
    # Those that bear the answer out, the closest look first. If it is unclear, all of them.
    sightings: Sequence[Sighting]


def weigh(point: Point, sightings: Sequence[Sighting]) -> Finding:
    """Combine the models' findings on a point. An answer needs two models behind it."""
    for word in ("yes", "no"):
        if len(behind := [one for one in sightings if one.answer == word]) >= 2:
            return Finding(point, behind[0].answer, behind)
    return Finding(point, "unclear", sightings)


def is_disputed(sightings: Sequence[Sighting]) -> bool:
    """Whether a third model could settle what two left open."""
    words = [one.answer for one in sightings]
    return 1 in (words.count("yes"), words.count("no"))


def over_stretches(findings: Sequence[Finding]) -> list[Finding]:
    """Of one point's findings in each stretch, those that speak for the whole episode."""
    order = ("no", "unclear", "yes") if findings[0].point.throughout else ("yes", "unclear", "no")
    word = min((one.answer for one in findings), key=order.index)
    return [one for one in findings if one.answer == word]
