"""Entering a version in a round, and scoring its run on ranking gold."""

from django.db import transaction
from django.utils import timezone

from accounts.models import Role, User
from accounts.queries import roles_in
from contests import examples
from contests.models import Candidate, Round
from contests.papers import ADVANCE, FINISH_RUN, Papers
from contests.queries import attempts_left
from contests.statistics.scorecards import failed_bars, score
from episodes.digests import is_unchanged
from evaluators.actions import ask
from evaluators.models import EvaluatorVersion
from evaluators.queries import registered_at
from inputs.errors import Conflict
from jobs.actions import owe
from judgments.models import OUR_FAULTS
from judgments.queries import answers_for, awaited
from reviews.models import Pool


@transaction.atomic
def enter(
    contest: Round, version: EvaluatorVersion, *, keep_others: bool, actor: User
) -> Candidate:
    """Put a version forward. One that has run already stands again, and costs no attempt."""
    contest = Round.objects.select_for_update().get(pk=contest.pk)
    entry = contest.candidates.exclude(state=Candidate.State.VOID).filter(version=version).first()
    if contest.state != Round.State.OPEN or contest.closes_at < timezone.now():
        if entry:
            return entry
        raise Conflict("contest_closed", "This contest takes no more entries.")
    if entry is None:
        _ensure_may_run(contest, version, actor)
        entry = start_run(contest, version)
    if not keep_others:
        theirs = contest.candidates.filter(version__builder=actor, version__kind=version.kind)
        theirs.update(withdrawn=True)
    entry.withdrawn = False
    entry.save(update_fields=["withdrawn"])
    return entry


def start_run(contest: Round, version: EvaluatorVersion) -> Candidate:
    entry = contest.candidates.create(version=version)
    ask(
        version,
        [one.episode for one in Papers(contest).gold(Pool.RANKING)],
        rubric=contest.rubric,
        then=FINISH_RUN,
        subject=entry.pk,
        within=contest.run_within,
    )
    # With no ranking gold, no answer would ever end the run.
    owe(FINISH_RUN, [entry.pk], project=contest.rubric.project_id)
    return entry


@transaction.atomic
def finish_run(candidate_id: int) -> None:
    """Feedback comes only when a run has ended, so that no change in it betrays one label."""
    entry = Candidate.objects.select_for_update().get(pk=candidate_id)
    if entry.state != Candidate.State.RUNNING or awaited(FINISH_RUN, entry.pk):
        return
    contest, said = entry.round, answers_for(FINISH_RUN, entry.pk)
    papers = Papers(contest)
    if said.count() < len(papers.gold(Pool.RANKING)) or (
        contest.state == Round.State.OPEN and said.filter(error__in=OUR_FAULTS).exists()
    ):
        entry.state = Candidate.State.VOID
    else:
        answers = papers.answers_of(entry, Pool.RANKING)
        scorecard = score(papers.examples(Pool.RANKING), answers, papers.terms)
        entry.state, entry.scorecard = Candidate.State.SCORED, scorecard.model_dump(mode="json")
        entry.failed_bars = failed_bars(scorecard, examples.bars_for(contest.rubric.rubric))
        if 0 < scorecard.examples == scorecard.errors:
            entry.failed_bars.append("It gave no answer.")
    entry.save(update_fields=["state", "scorecard", "failed_bars"])
    owe(ADVANCE, [contest.pk], project=contest.rubric.project_id)


def _ensure_may_run(contest: Round, version: EvaluatorVersion, actor: User) -> None:
    roles = roles_in(contest.rubric.project, actor)
    if Role.EXPERT in roles and Role.CUSTOMER not in roles:
        raise Conflict("has_seen_gold", "An expert of this project knows held-out labels.")
    if version.project_id != contest.rubric.project_id:
        raise Conflict("wrong_project", "This version is of another project.", field="version")
    if not contest.admits_new_versions and registered_at(version) > contest.created_at:
        raise Conflict(
            "version_too_new",
            "This contest is for versions registered before it opened.",
            field="version",
        )
    if attempts_left(contest, actor) == 0:
        raise Conflict("no_attempts_left", f"You have used all {contest.attempts} attempts.")
    if not all(is_unchanged(one.episode) for one in Papers(contest).gold(Pool.RANKING)):
        raise Conflict(
            "our_fault", "Some of the gold's files have changed or gone. Tell the customer."
        )
