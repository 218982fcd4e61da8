"""The only writer of intakes. Each move joins its caller's transaction, with any record of it.

The caller holds the lock on the intake, or on its project for a move of many.
"""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import Case, QuerySet, Value, When

from accounts.models import Project
from batches import decisions, summaries
from batches.facts import ADVANCE, Facts
from batches.models import Intake
from batches.order import priority_of
from batches.states import CURRENT, MOVES, State, is_current
from batches.voting import ask_seats
from contests.models import Panel
from contests.seating import lock_panel
from contests.statistics.consensus import KEEP
from jobs.prepared import update
from records.models import Record
from reviews.actions import request_review
from reviews.models import Review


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
def ask_panel(intake: Intake, panel: Panel) -> None:
    _move(intake, State.VOTING, panel=lock_panel(panel.pk, shared=True))
    ask_seats(intake)


def note_votes(facts: Facts) -> None:
    """Store whether the panel would keep it. With no votes left, it has never met a panel."""
    if facts.votes:
        update(facts.intake, voted_keep=facts.consensus == KEEP and not facts.reserved)
    else:
        update(facts.intake, panel=None)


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
    wait(intake, State.IN_REVIEW)


def wait(intake: Intake, state: State) -> None:
    """Say what an undecided episode waits for."""
    if intake.state not in (state, State.DECIDED, State.UNMEASURED):
        _move(intake, state)


@transaction.atomic(savepoint=False)
def decide(facts: Facts, outcome: decisions.Outcome) -> None:
    _move(facts.intake, State.DECIDED, decision=decisions.sign(facts, outcome))


@transaction.atomic(savepoint=False)
def restate(intake: Intake) -> None:
    """Sign its decision again, if the episode's name or files have changed."""
    if again := decisions.sign_again(intake):
        update(intake, decision=again)


@transaction.atomic(savepoint=False)
def recall(intake: Intake, *, why: str, cause: Record | None = None) -> None:
    """Take back the decision, on the record."""
    decisions.sign_recall(intake, why=why, cause=cause)
    _move(intake, State.WAITING if is_current(intake.state) else intake.state, decision=None)
    summaries.note(Facts(intake))


def send_to_experts(intake: Intake, purpose: Review.Purpose) -> None:
    """See that experts get it whatever a panel says. An earlier purpose stands."""
    if not intake.sent_for:
        update(intake, sent_for=purpose)


def send_all_to_experts(intakes: QuerySet[Intake], purpose: Review.Purpose) -> None:
    intakes.filter(sent_for="").update(sent_for=purpose)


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
