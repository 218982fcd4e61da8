"""The routing rule: from what is known of a measured episode to its next step. It is pure."""

from dataclasses import dataclass
from enum import Enum, auto

from batches.models import Intake
from contests.statistics.consensus import KEEP
from reviews.models import Review

Gates = Intake.Gates
Purpose = Review.Purpose


class Step(Enum):
    """What can come next, besides asking experts for some `Purpose`."""

    DECIDE_BY_PERSON = auto()
    DECIDE_BY_GATE = auto()
    DECIDE_BY_PANEL = auto()
    # People said Keep, and there is nothing to keep.
    REFUSE_KEEP = auto()
    ASK_PANEL = auto()
    WAIT = auto()


@dataclass(frozen=True, kw_only=True)
class RoutingFacts:
    batch_is_running: bool
    gates: Gates
    # False if a stream has no data at all.
    has_data_to_keep: bool
    # The verdicts of the customer's ruling, and of the experts' or a label file's last word.
    ruling: str | None
    label: str | None
    is_decided: bool
    # Whether the decision already says what the ruling, or else the label, says.
    decision_follows_people: bool
    # Picked at intake for a fresh audit, and with something to look at.
    is_audited: bool
    # Drawn for gold.
    is_drawn: bool
    # A release or a recall, if one sends it to experts.
    sent_for: Purpose | None
    is_with_experts: bool
    # A seated panel has not been asked, and no earlier verdict or release stands in its way.
    panel_could_be_asked: bool
    panel_was_asked: bool
    # A vote or a flag names a reason that the rubric reserves for experts.
    is_reserved: bool
    # The votes reach a quorum, and the panel may still decide.
    panel_agrees: bool


def next_step(facts: RoutingFacts) -> Step | Purpose:
    """A ruling outranks a label. Then come audits, gates, the panel, and experts for the rest."""
    if said := facts.ruling or facts.label:
        return _follow_people(facts, said)
    if not facts.batch_is_running:
        return Step.WAIT
    if facts.is_decided:
        check = _check_of_the_panel(facts)
        return check if check and not facts.is_with_experts else Step.WAIT
    # The seats vote even on what experts will decide, since that is how they are audited.
    if facts.gates == Gates.PASSED and facts.panel_could_be_asked:
        return Step.ASK_PANEL
    if facts.is_with_experts:
        return Step.WAIT
    if facts.is_audited:
        return Purpose.AUDIT
    if facts.gates == Gates.FAILED:
        return Step.DECIDE_BY_GATE
    if facts.gates == Gates.UNKNOWN:
        return Purpose.UNKNOWN_GATE
    if check := _check_of_the_panel(facts):
        return check
    if not facts.panel_was_asked:
        return Purpose.NO_PANEL
    if facts.is_reserved:
        return Purpose.RESERVED
    return Step.DECIDE_BY_PANEL if facts.panel_agrees else Purpose.NO_CONSENSUS


def _follow_people(facts: RoutingFacts, verdict: str) -> Step | Purpose:
    if verdict == KEEP and not facts.has_data_to_keep:
        gate_decides = facts.gates == Gates.FAILED and facts.batch_is_running
        return Step.DECIDE_BY_GATE if gate_decides and not facts.is_decided else Step.REFUSE_KEEP
    if not facts.decision_follows_people:
        return Step.DECIDE_BY_PERSON
    if needs_gold(facts) and facts.batch_is_running and not facts.is_with_experts:
        return Purpose.GOLD
    return Step.WAIT


def needs_gold(facts: RoutingFacts) -> bool:
    """A ruling is no gold, so an episode that is drawn for gold still needs its expert."""
    return not facts.label and facts.is_drawn and facts.gates == Gates.PASSED


def _check_of_the_panel(facts: RoutingFacts) -> Purpose | None:
    """Why experts must see the episode whatever the votes are, if they must."""
    if facts.gates != Gates.PASSED:
        return None
    if facts.is_drawn and facts.sent_for != Purpose.RECALL:
        return Purpose.GOLD
    return facts.sent_for
