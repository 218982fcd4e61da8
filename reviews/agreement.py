"""Whose answer stands when several people judge an episode. Nothing here knows about Django."""

from collections.abc import Sequence

from rubrics.answers import Answer
from rubrics.schema import Rubric

GRAVITY = {"keep": 0, "rework": 1, "reject": 2}


def agree(one: Answer, other: Answer, rubric: Rubric) -> bool:
    """Whether verdict and critical classes match. No certified rate depends on the rest."""
    return (one.verdict, one.classes(rubric)) == (other.verdict, other.classes(rubric))


def standing(answers: Sequence[Answer], rubric: Rubric) -> int:
    """Which answer stands: the best supported, and among equals the gravest, then the first."""

    def weight(index: int) -> tuple[int, ...]:
        answer = answers[index]
        return (
            sum(agree(answer, other, rubric) for other in answers),
            sum(answer.verdict == other.verdict for other in answers),
            GRAVITY[answer.verdict],
            len(answer.classes(rubric)),
        )

    return max(range(len(answers)), key=weight) if len(answers) > 1 else 0
