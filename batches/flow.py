"""Advancing an intake: gather its facts, ask `routing` what comes next, and make that move."""

from collections.abc import Collection
from typing import Any

from django.db import connection, transaction
from django.db.models import Exists, OuterRef, QuerySet

from batches import decisions, summaries, transitions
from batches.facts import ADVANCE, Facts, with_what_exists
from batches.gates import losses
from batches.models import Batch, Decision, Intake
from batches.routing import Gates, Purpose, RoutingFacts, Step, needs_gold, next_step
from batches.states import CURRENT, SHELVED, State
from checks.queries import needs_measuring, with_measured
from contests.seating import hold_panel
from contests.statistics.consensus import KEEP
from contests.validity import Cause
from episodes.passes import later_passes
from jobs.actions import enqueue
from jobs.prepared import prepared
from judgments.models import RULINGS, Assignment, Judgment
from judgments.queries import assignments_for, unfinished
from reviews.actions import withdraw_reviews
from reviews.models import Review

# Why experts get what no panel has decided. A newly seated panel takes these over.
UNDECIDED_BY_PANEL = (Purpose.NO_PANEL, Purpose.NO_CONSENSUS, Purpose.RESERVED)


@transaction.atomic(savepoint=False)
def advance(intake_id: int) -> None:
    """Take a measured episode as far as it can go now. Anything that happens to it calls this."""
    intake = _locked(intake_id)
    if intake.state == State.SHELVED:
        # An expert may have finished it meanwhile, with an answer that still counts.
        successors = intake.episode.intakes.exclude(SHELVED).values_list("pk", flat=True)
        enqueue(ADVANCE, successors, project=intake.rubric.project_id)
        return
    facts, voting = Facts(intake), intake.is_awaited
    if intake.panel_id:
        _withdraw(facts, only=[Purpose.NO_PANEL])
    if intake.episode.replaced:
        _advance_later_passes(intake)
        return
    if intake.state == State.REPLACED:
        transitions.restore(Intake.objects.filter(pk=intake_id))
        intake.refresh_from_db(fields=["state"])
    if intake.state == State.UNMEASURED and needs_measuring(intake.episode):
        return
    _note_lifted_ruling(facts)
    if voting and not facts.ruling:
        transitions.wait(intake, State.VOTING)
        return
    if intake.panel_id:
        intake.panel = hold_panel(intake.panel_id)
    _note_gates(facts)
    if intake.panel and intake.panel_verdict is None and not voting:
        transitions.note_votes(facts)
    if facts.has_history:
        _note_recall(intake)
    while _take_step(facts, voting=voting):
        pass
    summaries.note(facts)
    if facts.last_ruling or facts.label:
        _advance_later_passes(intake)


def _advance_later_passes(intake: Intake) -> None:
    """What people say of an episode may settle those, or cease to."""
    if intake.episode.footage and (later := later_passes(intake.episode)):
        waiting = Intake.objects.filter(CURRENT, episode__in=later).values_list("pk", flat=True)
        enqueue(ADVANCE, waiting, project=intake.rubric.project_id)


@transaction.atomic
def note_not_read(intake_id: int) -> None:
    """Take back what rests on older measurements that blamed the recording for this failure."""
    facts = Facts(intake := _locked(intake_id))
    if intake.gates == Gates.UNMEASURED or not losses(facts.assessment):
        return
    if decision := intake.decision:
        if decision.judgment_id and decision.verdict != KEEP:
            return
        transitions.recall(intake, why="Its files were not read, so nothing is known of it.")
    _withdraw(facts)
    transitions.note_gates(intake, Gates.UNMEASURED)


def only_awaits_votes(intake_id: int) -> bool:
    """Then `advance` would do nothing. This needs no lock, as the next vote calls it again."""
    return bool(_only_awaiting(intake_id))


@prepared
def _only_awaiting(pk: int) -> QuerySet[Intake, int]:
    episode = OuterRef("episode")
    return Intake.objects.filter(
        Exists(assignments_for(ADVANCE, pk).filter(state=Assignment.State.OPEN)),
        ~Exists(Review.objects.filter(episode=episode, outcome=None, withdrawn=False)),
        ~Exists(Judgment.objects.filter(episode=episode, source__in=RULINGS)),
        pk=pk,
        state__in=[State.VOTING, State.DECIDED],
    ).values_list("pk", flat=True)


def _locked(intake_id: int) -> Any:
    # A query that waits for its lock joins the rows of before the wait, and would miss an erasure.
    if connection.features.has_select_for_update:
        _lock(intake_id)
    return _intake(intake_id)[0]


@prepared
def _lock(pk: int) -> QuerySet[Intake, int]:
    return Intake.objects.select_for_update(no_key=True).filter(pk=pk).values_list("pk", flat=True)


@prepared
def _intake(pk: int) -> QuerySet[Intake]:
    found = with_what_exists(with_measured(Intake.objects.filter(pk=pk)))
    found = found.annotate(is_awaited=Exists(unfinished(ADVANCE, pk)))
    joined = found.select_related("batch", "rubric__project", "rubric__record")
    return joined.defer("rubric__content", "rubric__record__envelope")


def _take_step(facts: Facts, *, voting: bool) -> bool:
    """Make the move that routing asks for. Returns whether another may follow at once."""
    intake, known = facts.intake, _routing_facts(facts)
    match next_step(known):
        case Step.DECIDE_BY_PERSON:
            _withdraw(facts, but=Purpose.GOLD if needs_gold(known) else None)
            transitions.decide(facts, decisions.by_person(facts))
            return needs_gold(known)
        case Step.DECIDE_BY_GATE:
            _withdraw(facts)
            transitions.decide(facts, decisions.by_gate(facts))
        case Step.DECIDE_BY_PANEL:
            transitions.decide(facts, decisions.by_panel(facts))
        case Step.REFUSE_KEEP:
            _withdraw(facts)
            if intake.decision and intake.decision.judgment_id:
                why = "The last word on it is Keep, but a stream of it has no data."
                transitions.recall(intake, why=why)
                return True
            transitions.wait(intake, State.WAITING)
        case Step.ASK_PANEL:
            assert facts.seated_panel is not None
            if known.is_with_experts:
                _withdraw(facts, only=UNDECIDED_BY_PANEL)
            return transitions.ask_panel(facts, facts.seated_panel)
        case Step.WAIT:
            idle = State.IN_REVIEW if known.is_with_experts else State.WAITING
            transitions.wait(intake, State.VOTING if voting else idle)
        case purpose:
            transitions.ask_experts(facts, purpose)
    return False


def _routing_facts(facts: Facts) -> RoutingFacts:
    intake, ruling, label = facts.intake, facts.ruling, facts.label
    decision, word = intake.decision, ruling or label
    # An expert may tag an episode after it is ruled on.
    tags = set(label.answer.tags if ruling and label else ())
    is_open = not (word or decision)
    panel = intake.panel if is_open else None
    return RoutingFacts(
        batch_is_running=intake.batch.state == Batch.State.RUNNING,
        gates=Gates(intake.gates),
        has_data_to_keep=not facts.why_unkeepable,
        ruling=ruling.verdict if ruling else None,
        label=label.verdict if label else None,
        is_decided=decision is not None,
        decision_follows_people=bool(
            decision and word and decision.judgment_id == word.pk and tags <= set(decision.tags)
        ),
        is_audited=intake.audited
        and not facts.carried
        and bool(facts.assessment.playable or not facts.gates.failed),
        is_drawn=intake.drawn,
        sent_for=Purpose(intake.sent_for) if intake.sent_for else None,
        is_with_experts=bool(facts.reviews),
        panel_could_be_asked=is_open and _panel_could_be_asked(facts),
        panel_was_asked=intake.panel_id is not None,
        is_reserved=bool(panel and facts.reserved),
        panel_agrees=bool(panel and _panel_agrees(facts)),
    )


def _panel_could_be_asked(facts: Facts) -> bool:
    intake = facts.intake
    escalated = intake.panel_verdict == "" and not intake.sent_for
    if intake.delivery_id or (intake.panel_id and not escalated):
        return False
    return facts.seated_panel not in (None, intake.panel)


def _panel_agrees(facts: Facts) -> bool:
    """An upgrade ends a panel's work, but casts no doubt on the votes that it has given."""
    verdict = facts.intake.panel_verdict
    return (
        bool(verdict)
        and verdict == facts.consensus
        and facts.why_panel_stopped in (None, Cause.UPGRADE)
    )


def _withdraw(facts: Facts, *, only: Collection[str] = (), but: str | None = None) -> None:
    reviews = (one for one in facts.reviews if one.purpose != but)
    if chosen := [one for one in reviews if not only or one.purpose in only]:
        withdraw_reviews(chosen)
        facts.reviews = [one for one in facts.reviews if not one.withdrawn]


def _note_lifted_ruling(facts: Facts) -> None:
    intake = facts.intake
    if facts.ruling or not facts.last_ruling:
        return
    if intake.decision and (word := intake.decision.judgment) and word.source in RULINGS:
        transitions.recall(intake, why="The customer has lifted their ruling.")


def _note_gates(facts: Facts) -> None:
    """An episode may fare otherwise later: the checks change, or its original turns up."""
    intake, gates = facts.intake, facts.gates
    fails = gates.failed or facts.carried
    result = Gates.FAILED if fails else Gates.UNKNOWN if gates.unknown else Gates.PASSED
    if result != intake.gates:
        if intake.gates != Gates.UNMEASURED:
            _withdraw(facts, but=Purpose.AUDIT)
        transitions.note_gates(intake, result)
        if intake.decision and intake.decision.judgment_id is None:
            transitions.recall(intake, why="It now fares otherwise at the hard gates.")
    elif _carries_otherwise(facts):
        transitions.recall(intake, why="What people say of an earlier pass has changed.")


def _carries_otherwise(facts: Facts) -> bool:
    intake = facts.intake
    decision = intake.decision if intake.episode.original_id else None
    if decision is None or decision.decided_by != Decision.By.GATE:
        return False
    signed, now = decision.record.statement["predicate"].get("carried"), decisions.carried(facts)
    return bool((signed and signed["judgment"]) != (now and now["judgment"]))


@prepared
def _recalled(episode_id: int, terms: str) -> QuerySet[Intake]:
    alike = Intake.objects.filter(episode=episode_id, rubric__terms=terms)
    return alike.filter(sent_for=Purpose.RECALL)


def _note_recall(intake: Intake) -> None:
    """A rubric version that keeps the certificate must not hand a recall back to its panel."""
    if not intake.sent_for and _recalled(intake.episode_id, intake.rubric.terms):
        transitions.send_to_experts(intake, Purpose.RECALL)
