"""From the answers of one or more experts to their word."""

from collections.abc import Sequence

from reviews.models import Agreement
from rubrics.answers import Answer
from rubrics.schema import Rubric

# Of the episodes in which the first expert finds nothing critical.
SECOND_LABEL_SHARE = 0.2
GRAVITY = {"keep": 0, "rework": 1, "reject": 2}


def agree(one: Answer, other: Answer, rubric: Rubric) -> bool:
    """Whether verdict and critical classes match. No certified rate depends on the rest."""
    return (one.verdict, one.classes(rubric)) == (other.verdict, other.classes(rubric))


def wants_another(answers: Sequence[Answer], rubric: Rubric, *, point: float) -> bool:
    """Whether to ask one more expert. `point` is the episode's keyed draw, from 0 up to 1."""
    match answers:
        case [first]:
            return bool(first.classes(rubric)) or point < SECOND_LABEL_SHARE
        case [first, second]:
            return not agree(first, second, rubric)
    return False


def adjudicate(answers: Sequence[Answer], rubric: Rubric) -> tuple[int, Agreement]:
    """Which answer stands: the best supported, and among equals the gravest, then the first."""

    def weight(index: int) -> tuple[int, ...]:
        answer = answers[index]
        return (
            sum(agree(answer, other, rubric) for other in answers),
            sum(answer.verdict == other.verdict for other in answers),
            GRAVITY[answer.verdict],
            len(answer.classes(rubric)),
        )

    chosen = max(range(len(answers)), key=weight)
    support = weight(chosen)[0]
    if support == len(answers):
        return chosen, Agreement.UNANIMOUS if support > 1 else Agreement.SINGLE
    return chosen, Agreement.MAJORITY if 2 * support > len(answers) else Agreement.SPLIT
