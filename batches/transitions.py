"""The only writer of intakes. Each move joins its caller's transaction, with any record of it.

The caller holds the lock on the intake, or on its project for a move of many.
"""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import Case, Q, QuerySet, Value, When

from accounts.models import Project
from batches import decisions, summaries
from batches.facts import ADVANCE, Facts
from batches.models import FOR_EXPERTS, Batch, Delivery, Intake
from batches.order import priority_of
from batches.states import CURRENT, MOVES, State, is_current
from batches.voting import ask_seats
from contests.models import Panel
from contests.queries import certificate_covers
from contests.seating import hold_panel
from contests.validity import Cause
from jobs.prepared import update
from judgments.models import UNANSWERED, VERSION_CHANGED, Assignment, Source
from records.models import Record
from reviews.actions import request_review
from reviews.models import Review
from rubrics.models import RubricVersion


class IllegalMove(Exception):
    """A move that `states.MOVES` does not allow, which is a fault in the caller."""


@transaction.atomic(savepoint=False)
def admit(intakes: Iterable[Intake]) -> list[Intake]:
    """Store new intakes, which begin unmeasured."""
    stored = Intake.objects.bulk_create(intakes)
    summaries.create(stored)
    return stored


def note_gates(intake: Intake, result: Intake.Gates) -> None:
    """Store how it fares at the hard gates. `UNMEASURED` says that this is no longer known."""
    state = intake.state
    if result == Intake.Gates.UNMEASURED and is_current(state):
        state = State.UNMEASURED
    elif state == State.UNMEASURED:
        state = State.WAITING
    _move(intake, state, gates=result)


@transaction.atomic(savepoint=False)
def ask_panel(facts: Facts, panel: Panel) -> bool:
    """Says whether the votes came at once, and have been counted."""
    intake = facts.intake
    certified = certificate_covers(panel, intake.episode, intake.rubric, intake.batch.population)
    locked = hold_panel(panel.pk)
    _move(intake, State.VOTING, panel=locked, certified=certified, panel_verdict=None)
    facts.forget_panel()
    if have_voted := ask_seats(facts):
        note_votes(facts)
    return have_voted


def note_votes(facts: Facts) -> None:
    """Store what the votes decide. If the panel stopped before it gave them, it was never asked."""
    assert facts.seating is not None
    voted = {vote.judge for vote in facts.votes if vote.error != VERSION_CHANGED}
    is_missing = any(seat.version.digest not in voted for seat in facts.seating.seated)
    if not facts.votes or (is_missing and facts.why_panel_stopped in (Cause.UPGRADE, Cause.ERASED)):
        update(facts.intake, panel=None, certified=False)
        facts.forget_panel()
    else:
        # A release has fixed which of its episodes are automatic decisions.
        decides = not (facts.reserved or facts.intake.delivery_id)
        update(facts.intake, panel_verdict=(decides and facts.consensus) or "")


@transaction.atomic(savepoint=False)
def ask_experts(facts: Facts, purpose: Review.Purpose) -> None:
    """A decision that they are asked to check stands meanwhile."""
    intake = facts.intake
    request_review(
        intake.episode,
        rubric=intake.rubric,
        purpose=purpose,
        then=ADVANCE,
        subject=intake.pk,
        priority=priority_of(intake, facts.assessment),
    )
    facts.forget_reviews()
    wait(intake, State.IN_REVIEW)


def wait(intake: Intake, state: State) -> None:
    """Say what an undecided episode waits for."""
    if intake.state not in (state, State.DECIDED, State.UNMEASURED):
        _move(intake, state)


@transaction.atomic(savepoint=False)
def decide(facts: Facts, outcome: decisions.Outcome) -> None:
    _move(facts.intake, State.DECIDED, decision=decisions.sign(facts, outcome))
    facts.has_history = True


@transaction.atomic(savepoint=False)
def restate(intake: Intake) -> None:
    """Sign its decision again, if the episode's name or files have changed."""
    if again := decisions.sign_again(intake):
        update(intake, decision=again)


@transaction.atomic(savepoint=False)
def recall(intake: Intake, *, why: str, cause: Record | None = None) -> None:
    """Take back the decision, on the record."""
    decisions.sign_recall(intake, why=why, cause=cause)
    # Its release has counted it as gone, so it cannot return to the panel's word.
    if intake.delivery_id:
        send_to_experts(intake, Review.Purpose.RELEASE)
    _move(intake, State.WAITING if is_current(intake.state) else intake.state, decision=None)
    summaries.note(Facts(intake))


def send_to_experts(intake: Intake, purpose: Review.Purpose) -> None:
    """See that experts get it whatever a panel says. An earlier purpose stands."""
    if not intake.sent_for:
        update(intake, sent_for=purpose)


def send_all_to_experts(intakes: QuerySet[Intake], purpose: Review.Purpose) -> None:
    intakes.filter(sent_for="").update(sent_for=purpose)


def deliver(intakes: QuerySet[Intake], delivery: Delivery) -> None:
    intakes.update(delivery=delivery)


def note_left(intakes: QuerySet[Intake], level: float) -> None:
    """Store the level at which these stopped resting on the panel's word. None returns to it."""
    send_all_to_experts(
        intakes.filter(Q(decision=None) | Q(decision__judgment=None), ~FOR_EXPERTS, audited=False),
        Review.Purpose.RELEASE,
    )
    intakes.update(left_at=level)


def stop_sampling(intakes: QuerySet[Intake]) -> None:
    """Leave these on the panel's word after all."""
    intakes.filter(sent_for=Review.Purpose.RELEASE).update(sent_for="")


@transaction.atomic(savepoint=False)
def move_to_version(older: RubricVersion, newer: RubricVersion) -> None:
    """Put a version's batches, with all their decisions and open work, under another.

    The two must share their standard, checks and gates, and no episode. Evaluators finish in the
    words that they were asked in, which are those that their round or certificate speaks of.
    """
    for_people = Assignment.objects.filter(state__in=UNANSWERED).exclude(source=Source.EVALUATOR)
    for rows in (Batch.objects, Intake.objects, Review.objects.filter(outcome=None), for_people):
        rows.filter(rubric=older).update(rubric=newer)


def draw_for_gold(intake: Intake) -> None:
    update(intake, drawn=True)


def shelve(intakes: QuerySet[Intake]) -> None:
    _move_all(intakes, State.SHELVED, current=False)


def restore(intakes: QuerySet[Intake]) -> None:
    """Bring back shelved or replaced intakes. Advancing one finds what it waits for."""
    state = Case(
        When(decision__isnull=False, then=Value(State.DECIDED)),
        When(gates=Intake.Gates.UNMEASURED, then=Value(State.UNMEASURED)),
        default=Value(State.WAITING),
    )
    _move_all(intakes, state, current=True)


@transaction.atomic(savepoint=False)
def note_replaced(project: Project) -> set[int]:
    """Follow the episodes that have gone, or come back. Returns the ids of the latter."""
    intakes = Intake.objects.filter(rubric__project=project)
    _move_all(intakes.filter(CURRENT, episode__replaced=True), State.REPLACED, current=False)
    back = intakes.filter(state=State.REPLACED, episode__replaced=False)
    returned = set(back.values_list("episode", flat=True))
    restore(back)
    return returned


def _move(intake: Intake, state: str, **facts: Any) -> None:
    if state != intake.state and state not in MOVES[intake.state]:
        raise IllegalMove(f"Intake {intake.pk} cannot go from {intake.state} to {state}.")
    update(intake, state=state, **facts)


@transaction.atomic(savepoint=False)
def _move_all(intakes: QuerySet[Intake], state: State | Case, *, current: bool) -> None:
    # Intakes are locked before their summaries, as in `advance`, or the two would deadlock.
    list(Intake.objects.filter(pk__in=intakes).select_for_update(no_key=True).values("pk"))
    summaries.set_current(intakes, current=current)
    intakes.update(state=state)
