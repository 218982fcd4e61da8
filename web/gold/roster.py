"""A project's experts: whether each may work, their pace, and how often a colleague agreed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from judgments.queries import experts_judgments
from reviews.experts import Expert, experts_of, is_test_ready, why_no_retest
from reviews.models import Qualification
from reviews.opinions import Opinion
from rubrics.models import RubricVersion

State = Qualification.State


@dataclass(frozen=True)
class Member:
    expert: Expert
    seconds: list[float | None]
    # Whether the other gave the same verdict, where this expert was one of the first two.
    matches: list[bool]
    test_is_ready: bool

    @property
    def median_s(self) -> float | None:
        timed = [seconds for seconds in self.seconds if seconds is not None]
        return median(timed) if timed else None

    @property
    def matched(self) -> int:
        return sum(self.matches)

    @property
    def status(self) -> str:
        expert, attempt = self.expert, self.expert.attempt
        if attempt is None or attempt.state == State.TRAINING:
            if expert.qualified:
                return "Customer, no test" if expert.is_customer else "First expert, no test"
            if attempt and attempt.trials.exists():
                return "In training"
            return "Not yet tested" if self.test_is_ready else "Waiting for gold"
        score = "" if attempt.score is None else f" with {attempt.score:.0%}"
        return attempt.state.capitalize() + score

    @property
    def can_retest(self) -> bool:
        return why_no_retest(self.expert, test_is_ready=self.test_is_ready) is None


def roster_of(rubric: RubricVersion, opinions: Iterable[Sequence[Opinion]]) -> list[Member]:
    seconds, matches = defaultdict(list), defaultdict(list)
    # A correction is a judgment too, but is not made at the queue.
    for judge, took in (
        experts_judgments(rubric).exclude(assignment=None).values_list("judge", "seconds")
    ):
        seconds[judge].append(took)
    for first, second, *_ in opinions:
        for one in (first, second):
            matches[one.judge].append(first.answer.verdict == second.answer.verdict)
    experts = {str(expert.user.public_id): expert for expert in experts_of(rubric.project)}
    ready = is_test_ready(rubric.project)
    return [
        Member(expert, seconds[judge], matches[judge], ready) for judge, expert in experts.items()
    ]
