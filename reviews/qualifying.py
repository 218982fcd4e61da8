"""A newcomer's way into the queue: practice with feedback, then a test."""

from itertools import chain, zip_longest

from django.db import transaction
from django.db.models import QuerySet

from accounts.draws import draw
from accounts.models import Project, User
from judgments.actions import assign, release, withdraw
from judgments.models import Assignment, Judgment, Source
from records.actions import append
from records.statements import Subject, digest
from reviews.agreement import agree
from reviews.experts import has_test, teaching_gold
from reviews.models import Gold, Qualification, Trial
from reviews.queries import current_gold
from rubrics.answers import Answer
from rubrics.models import RubricVersion
from rubrics.queries import rubric_in_use

MARK = "qualification.mark"
REPLACEMENTS = 3


@transaction.atomic
def enrol(expert: User, project: Project) -> Qualification:
    """The attempt under way, or else a new one. It has no trials until there is enough gold."""
    project.lock()
    rubric, judge = _rubric(project), str(expert.public_id)
    attempt = _attempts(expert, project).order_by("pk").last()
    if attempt is None or attempt.state != Qualification.State.TRAINING:
        attempt = project.qualifications.create(expert=expert, rubric=rubric)
        theirs = Assignment.objects.filter(judge=judge, rubric__project=project)
        release(theirs.filter(source=Source.EXPERT))
    if not attempt.trials.exists() and has_test(rubric):
        attempt.rubric = rubric
        attempt.save(update_fields=["rubric"])
        _set_trials(attempt)
    # A removal from the project hands back a trainee's episodes, which nobody else can take.
    Assignment.objects.filter(trial__in=open_trials(attempt), judge="").update(judge=judge)
    return attempt


def open_trials(attempt: Qualification) -> QuerySet[Trial]:
    return attempt.trials.filter(assignment__state=Assignment.State.OPEN).order_by(
        "-practice", "pk"
    )


def right_answer(trial: Trial) -> Answer:
    """The episode's gold today, which may have been corrected since the trial was set."""
    gold = current_gold(trial.qualification.rubric).get(episode=trial.gold.episode_id)
    return gold.judgment.answer


def is_right(trial: Trial) -> bool:
    """Whether the trainee agreed with the gold. Where that gives no reason, any will do."""
    given, right = trial.assignment.judgment.answer, right_answer(trial)
    if not right.failures:
        return given.verdict == right.verdict
    return agree(given, right, trial.qualification.rubric.definition)


@transaction.atomic
def replace(trial: Trial) -> None:
    """Set another episode for one that does not play. Past a few, it counts as a miss."""
    if withdraw(Assignment.objects.filter(pk=trial.assignment_id)):
        attempt = trial.qualification
        spare = [one for one in _mixed_gold(attempt) if not attempt.trials.filter(gold=one)]
        skipped = attempt.trials.filter(assignment__state=Assignment.State.WITHDRAWN)
        if spare and skipped.count() <= REPLACEMENTS:
            _set_trial(attempt, spare[0], practice=trial.practice)
        mark(attempt.pk)


@transaction.atomic
def mark(qualification_id: int) -> None:
    attempt = Qualification.objects.select_for_update().get(pk=qualification_id)
    if attempt.state != Qualification.State.TRAINING or open_trials(attempt).exists():
        return
    rules = attempt.rubric.definition.experts
    answered = attempt.trials.filter(practice=False, assignment__state=Assignment.State.ANSWERED)
    attempt.score = sum(map(is_right, answered)) / rules.test
    passed = attempt.score >= rules.pass_mark
    _close(attempt, Qualification.State.PASSED if passed else Qualification.State.FAILED)


@transaction.atomic
def waive(expert: User, project: Project, *, actor: User) -> None:
    """Let an expert work untested, on the record."""
    project.lock()
    attempts = _attempts(expert, project)
    withdraw(Assignment.objects.filter(trial__qualification__in=attempts))
    under_way = attempts.select_for_update().filter(state=Qualification.State.TRAINING).last()
    attempt = under_way or project.qualifications.create(expert=expert, rubric=_rubric(project))
    _close(attempt, Qualification.State.WAIVED, actor=actor)


def _close(attempt: Qualification, state: Qualification.State, actor: User | None = None) -> None:
    result = {
        "expert": str(attempt.expert.public_id),
        "result": state.value,
        "score": attempt.score,
        "pass_mark": attempt.rubric.definition.experts.pass_mark,
        "waived_by": actor and str(actor.public_id),
    }
    attempt.state = state
    attempt.record = append(
        project=attempt.project,
        kind="qualification",
        subjects=[Subject("qualification", digest(result))],
        predicate=result,
        cites=[attempt.rubric.record],
    )
    attempt.save()


def _set_trials(attempt: Qualification) -> None:
    rules, stock = attempt.rubric.definition.experts, _mixed_gold(attempt)
    # Alternating verdicts make a fair test, but only once their order is shuffled.
    test, practice = stock[: rules.test], stock[rules.test : rules.test + rules.practice]
    for gold in (*_shuffled(practice, attempt), *_shuffled(test, attempt)):
        _set_trial(attempt, gold, practice=gold in practice)


def _mixed_gold(attempt: Qualification) -> list[Gold]:
    """Kept and dropped gold in turn, so that one answer to everything fails. Unseen goes first."""
    earlier = Trial.objects.filter(qualification__in=_attempts(attempt.expert, attempt.project))
    judged = Judgment.objects.filter(
        source=Source.EXPERT, judge=str(attempt.expert.public_id), rubric__project=attempt.project
    )
    seen = set(earlier.values_list("gold__episode", flat=True))
    seen.update(judged.values_list("episode", flat=True))
    stock = list(teaching_gold(attempt.rubric).select_related("episode", "judgment"))
    stock = sorted(_shuffled(stock, attempt, "stock"), key=lambda one: one.episode_id in seen)
    kept = [one for one in stock if one.judgment.verdict == "keep"]
    dropped = [one for one in stock if one.judgment.verdict != "keep"]
    return [one for one in chain(*zip_longest(dropped, kept)) if one]


def _shuffled(gold: list[Gold], attempt: Qualification, use: str = "order") -> list[Gold]:
    key, purpose = attempt.project.draw_key, f"trial {use} {attempt.pk}"
    return sorted(gold, key=lambda one: draw(key, purpose, one.episode.digest))


def _set_trial(attempt: Qualification, gold: Gold, *, practice: bool) -> None:
    [assignment] = assign(
        [gold.episode],
        rubric=attempt.rubric,
        source=Source.TRAINEE,
        judge=str(attempt.expert.public_id),
        then=MARK,
        subject=attempt.pk,
    )
    attempt.trials.create(gold=gold, assignment=assignment, practice=practice)


def _attempts(expert: User, project: Project) -> QuerySet[Qualification]:
    return project.qualifications.filter(expert=expert)


def _rubric(project: Project) -> RubricVersion:
    rubric = rubric_in_use(project)
    assert rubric is not None
    return rubric
