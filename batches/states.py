"""The states that an episode passes through in a batch, and the moves between them."""

from django.db.models import Q, TextChoices


class State(TextChoices):
    UNMEASURED = "unmeasured"
    # Measured, with nobody asked: its batch is paused, or its next step is about to be taken.
    WAITING = "waiting"
    VOTING = "voting"
    IN_REVIEW = "in_review"
    DECIDED = "decided"
    # It has been submitted under another rubric version, and is worked on there.
    SHELVED = "shelved"
    # Its recording has changed, gone or been erased.
    REPLACED = "replaced"


_SET_ASIDE = {State.SHELVED, State.REPLACED}
_ASKED = {State.VOTING, State.IN_REVIEW}
_RESTORED = {State.UNMEASURED, State.WAITING, State.DECIDED}

# Where each state can lead, besides to itself.
MOVES: dict[str, set[State]] = {
    State.UNMEASURED: {State.WAITING, *_SET_ASIDE},
    State.WAITING: {*_ASKED, State.DECIDED, State.UNMEASURED, *_SET_ASIDE},
    State.VOTING: {State.IN_REVIEW, *_RESTORED, *_SET_ASIDE},
    State.IN_REVIEW: {State.VOTING, *_RESTORED, *_SET_ASIDE},
    State.DECIDED: {State.WAITING, *_SET_ASIDE},
    State.SHELVED: {*_RESTORED, State.REPLACED},
    State.REPLACED: {*_RESTORED, State.SHELVED},
}

# Filters on intakes. An episode has one that is not shelved, and it is current unless replaced.
SHELVED = Q(state=State.SHELVED)
CURRENT = ~Q(state__in=sorted(_SET_ASIDE))
PENDING = Q(state__in=[State.UNMEASURED, State.WAITING, *sorted(_ASKED)])
# For a filter across a relation, where negating would ask about every related row.
UNSHELVED = [state for state in State if state != State.SHELVED]


def is_current(state: str) -> bool:
    return state not in _SET_ASIDE
