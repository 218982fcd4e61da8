"""A round that waits for an evaluator which cannot be called, and which nobody names any more."""

from collections.abc import Sequence

from contests.actions import cancel_contest
from contests.answers import ADVANCE, FINISH_RUN
from contests.models import Round
from evaluators.actions import JUDGE
from evaluators.models import EvaluatorVersion
from jobs.models import Job
from judgments.models import Assignment
from judgments.queries import assignments_for, seen


def cancel_if_held(contest: Round, wanted: Sequence[EvaluatorVersion]) -> bool:
    """Cancels it, unless that would spend its sealed gold or it is a contest. Says if it did.

    A model's name is part of a version, so mending a misspelt one cannot resume the round.
    """
    sealed = assignments_for(ADVANCE, contest.pk)
    if contest.name or contest.record_id or seen(sealed).exists():
        return False
    ranking = Assignment.objects.filter(then=FINISH_RUN, subject__in=contest.candidates.all())
    asked = ranking | sealed
    stopped = Job.objects.filter(task=JUDGE, due_at=None, project=contest.rubric.project_id)
    unwanted = asked.exclude(judge__in=[version.digest for version in wanted])
    if not stopped.filter(subject__in=unwanted).exists():
        return False
    cancel_contest(contest)
    stopped.filter(subject__in=asked).delete()
    return True
