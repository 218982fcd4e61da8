"""A project's experts: their standing, their pace, and how often a colleague agreed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from judgments.queries import experts_judgments
from reports.gold.panels import Stance
from reviews.experts import Expert, experts_of
from reviews.models import Qualification
from rubrics.models import RubricVersion

State = Qualification.State


@dataclass(frozen=True)
class Member:
    expert: Expert
    seconds: list[float | None]
    # Whether the other gave the same verdict, where this expert was one of the first two.
    matches: list[bool]

    @property
    def median_s(self) -> float | None:
        timed = [seconds for seconds in self.seconds if seconds is not None]
        return median(timed) if timed else None

    @property
    def matched(self) -> int:
        return sum(self.matches)

    @property
    def standing(self) -> str:
        attempt = self.expert.attempt
        if attempt is None or attempt.state == State.TRAINING:
            if self.expert.exempt:
                return "Customer, no test" if self.expert.is_customer else "First expert, no test"
            return "In training" if attempt else "Not yet tested"
        score = "" if attempt.score is None else f" with {attempt.score:.0%}"
        return attempt.state.capitalize() + score

    @property
    def can_retest(self) -> bool:
        return can_retest(self.expert)


def can_retest(expert: Expert) -> bool:
    attempt = expert.attempt
    return not expert.exempt and attempt is not None and attempt.state != State.TRAINING


def roster_of(rubric: RubricVersion, panels: Iterable[Sequence[Stance]]) -> list[Member]:
    seconds, matches = defaultdict(list), defaultdict(list)
    # A correction is a judgment too, but is not made at the queue.
    for judge, took in (
        experts_judgments(rubric).exclude(assignment=None).values_list("judge", "seconds")
    ):
        seconds[judge].append(took)
    for first, second, *_ in panels:
        for one in (first, second):
            matches[one.judge].append(first.answer.verdict == second.answer.verdict)
    experts = {str(expert.user.public_id): expert for expert in experts_of(rubric.project)}
    return [Member(expert, seconds[judge], matches[judge]) for judge, expert in experts.items()]
