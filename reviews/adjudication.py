"""From the answers of one or more experts to their word."""

from collections.abc import Sequence

from reviews.agreement import agree, standing
from reviews.models import Agreement
from rubrics.answers import Answer
from rubrics.schema import Rubric

# Of the episodes in which the first expert finds nothing critical.
SECOND_LABEL_SHARE = 0.2


def wants_another(answers: Sequence[Answer], rubric: Rubric, *, point: float) -> bool:
    """Whether to ask one more expert. `point` is the episode's keyed draw, from 0 up to 1."""
    match answers:
        case [first]:
            return bool(first.classes(rubric)) or point < SECOND_LABEL_SHARE
        case [first, second]:
            return not agree(first, second, rubric)
    return False


def adjudicate(answers: Sequence[Answer], rubric: Rubric) -> tuple[int, Agreement]:
    """Which answer stands, and how far the others agree with it."""
    chosen = standing(answers, rubric)
    support = sum(agree(answers[chosen], other, rubric) for other in answers)
    if support == len(answers):
        return chosen, Agreement.UNANIMOUS if support > 1 else Agreement.SINGLE
    return chosen, Agreement.MAJORITY if 2 * support > len(answers) else Agreement.SPLIT
