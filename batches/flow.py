"""The live flow: gates, then the seated panel, then an expert for whatever is left."""

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from batches import lines
from batches.decisions import decide_by_gate, decide_by_panel, decide_by_person, recall
from batches.facts import ADVANCE, Facts
from batches.gates import losses
from batches.models import Batch, Intake
from batches.order import priority_of
from batches.voting import ask_seats
from checks.queries import needs_measuring, with_measured
from contests.models import Panel
from contests.queries import serving_panel, why_void
from contests.standing import lock_panel
from contests.statistics.consensus import KEEP
from jobs.actions import owe
from jobs.prepared import prepared, update
from judgments.models import RULINGS, Assignment, Judgment
from judgments.queries import assignments_for, awaited
from reviews.actions import request_review, withdraw_reviews
from reviews.models import Review
from reviews.queries import final_word, open_reviews_now


@transaction.atomic
def advance(intake_id: int) -> None:
    """Take a measured episode as far as it can go now. Anything that happens to it calls this."""
    # A query that waits for its lock joins the rows of before the wait, and would miss an erasure.
    _lock(intake_id)
    [intake] = _intake(intake_id)
    if intake.shelved:
        # An expert may have finished it meanwhile, with an answer that still counts.
        successors = intake.episode.intakes.filter(shelved=False).values_list("pk", flat=True)
        owe(ADVANCE, successors, project=intake.rubric.project_id)
        return
    if intake.panel_id:
        _withdraw(intake, only=Review.Purpose.NO_PANEL)
    if intake.episode.replaced:
        return
    if intake.gates == Intake.Gates.UNMEASURED and needs_measuring(intake.episode):
        return
    ruling, voting = _note_ruling(intake), awaited(ADVANCE, intake.pk)
    if voting and not ruling:
        return
    if intake.panel_id:
        intake.panel = lock_panel(intake.panel_id, shared=True)
    facts = Facts(intake)
    _note_gates(facts)
    if not voting:
        _note_votes(facts)
    _note_recall(intake)
    _step(facts, ruling)
    lines.note(facts)


@transaction.atomic
def note_not_read(intake_id: int) -> None:
    """Take back what rests on older measurements that blamed the recording for this failure."""
    _lock(intake_id)
    [intake] = _intake(intake_id)
    if intake.gates == Intake.Gates.UNMEASURED or not losses(Facts(intake).assessment):
        return
    if decision := intake.decision:
        if decision.judgment_id and decision.verdict != KEEP:
            return
        recall(intake, why="Its files were not read, so nothing is known of it.")
    _withdraw(intake)
    update(intake, gates=Intake.Gates.UNMEASURED)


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
        shelved=False,
    ).values_list("pk", flat=True)


@prepared
def _lock(pk: int) -> QuerySet[Intake, int]:
    return Intake.objects.select_for_update(no_key=True).filter(pk=pk).values_list("pk", flat=True)


@prepared
def _intake(pk: int) -> QuerySet[Intake]:
    found = with_measured(Intake.objects.filter(pk=pk))
    joined = found.select_related("batch", "rubric__project", "rubric__record")
    return joined.defer("rubric__content", "rubric__record__envelope")


def _step(facts: Facts, ruling: Judgment | None) -> None:
    intake, running = facts.intake, facts.intake.batch.state == Batch.State.RUNNING
    word = final_word(intake.episode, intake.rubric)
    said = ruling or word
    if said and said.verdict == KEEP and facts.why_unkeepable:
        _refuse_keep(facts)
    elif said:
        # A ruling is no gold, so an episode that is drawn for gold still needs its expert.
        wanted = not word and intake.drawn and intake.gates == Intake.Gates.PASSED
        decision = intake.decision
        # An expert may tag an episode after it is ruled on.
        tags = set(word.answer.tags if ruling and word else ())
        if decision is None or decision.judgment_id != said.pk or tags - set(decision.tags):
            _withdraw(intake, but=Review.Purpose.GOLD if wanted else None)
            decide_by_person(facts, said)
        if wanted and running and not _reviews(intake):
            _ask_experts(facts, Review.Purpose.GOLD)
    elif not running:
        return
    elif intake.decision:
        if (purpose := _why_whatever_the_votes(intake)) and not _reviews(intake):
            _ask_experts(facts, purpose)
    elif panel := _panel_to_ask(intake):
        _withdraw(intake, only=Review.Purpose.NO_PANEL)
        ask_seats(intake, panel)
    elif _reviews(intake):
        return
    elif purpose := _why_an_expert(facts):
        _ask_experts(facts, purpose)
    elif facts.gates.failed:
        decide_by_gate(facts)
    elif verdict := facts.consensus:
        decide_by_panel(facts, verdict)


def _refuse_keep(facts: Facts) -> None:
    """A gate decides in its place. With no gate, the episode stays pending."""
    intake = facts.intake
    _withdraw(intake)
    if intake.decision and intake.decision.judgment_id:
        recall(intake, why="The last word on it is Keep, but a stream of it has no data.")
    if facts.gates.failed and not intake.decision and intake.batch.state == Batch.State.RUNNING:
        decide_by_gate(facts)


def _reviews(intake: Intake) -> list[Review]:
    return open_reviews_now(intake.episode, intake.rubric)


def _withdraw(intake: Intake, *, only: str | None = None, but: str | None = None) -> None:
    reviews = [one for one in _reviews(intake) if one.purpose != but]
    withdraw_reviews(one for one in reviews if only in (None, one.purpose))


@prepared
def _last_ruling(episode_id: int, standard: str) -> QuerySet[Judgment]:
    said = Judgment.objects.filter(episode=episode_id, rubric__standard=standard)
    return said.filter(source__in=RULINGS).order_by("-pk")[:1]


def _note_ruling(intake: Intake) -> Judgment | None:
    """The customer's ruling that stands, under any rubric with the same standard."""
    ruling = next(iter(_last_ruling(intake.episode_id, intake.rubric.standard)), None)
    if ruling is None or ruling.verdict != "abstain":
        return ruling
    if intake.decision and (word := intake.decision.judgment) and word.source in RULINGS:
        # A spot check passes over what is ruled on, both in its draw and in its recall.
        if not intake.sent_for and intake.batch.spot_checks.filter(lot=intake.lot).exists():
            intake.sent_for = Review.Purpose.SPOT_CHECK
            intake.save(update_fields=["sent_for"])
        recall(intake, why="The customer has lifted their ruling.")
    return None


def _note_gates(facts: Facts) -> None:
    """An episode may fare otherwise later: the checks change, or its original turns up."""
    intake, gates = facts.intake, facts.gates
    clear = Intake.Gates.UNKNOWN if gates.unknown else Intake.Gates.PASSED
    status = Intake.Gates.FAILED if gates.failed else clear
    if status != intake.gates:
        if intake.gates != Intake.Gates.UNMEASURED:
            _withdraw(intake, but=Review.Purpose.AUDIT)
        update(intake, gates=status)
        if intake.decision and intake.decision.judgment_id is None:
            recall(intake, why="It now fares otherwise at the hard gates.")


def _note_votes(facts: Facts) -> None:
    intake = facts.intake
    if intake.panel is None or intake.voted_keep is not None:
        return
    if facts.votes:
        update(intake, voted_keep=facts.consensus == KEEP and not facts.reserved)
    else:
        # An alarm withdrew every vote, so it waits as if it had never met a panel.
        update(intake, panel=None)


@prepared
def _recalled(episode_id: int, terms: str) -> QuerySet[Intake]:
    alike = Intake.objects.filter(episode=episode_id, rubric__terms=terms)
    return alike.filter(sent_for=Review.Purpose.RECALL)


def _note_recall(intake: Intake) -> None:
    """A rubric version that keeps the certificate must not hand a recall back to its panel."""
    if not intake.sent_for and _recalled(intake.episode_id, intake.rubric.terms):
        intake.sent_for = Review.Purpose.RECALL
        intake.save(update_fields=["sent_for"])


def _panel_to_ask(intake: Intake) -> Panel | None:
    if intake.gates != Intake.Gates.PASSED or intake.panel_id:
        return None
    return serving_panel(intake.rubric, intake.batch.population)


def _ask_experts(facts: Facts, purpose: Review.Purpose) -> None:
    intake = facts.intake
    request_review(
        intake.episode,
        rubric=intake.rubric,
        purpose=purpose,
        then=ADVANCE,
        subject=intake.pk,
        priority=priority_of(intake, facts.assessment),
    )


def _why_whatever_the_votes(intake: Intake) -> Review.Purpose | None:
    if intake.gates != Intake.Gates.PASSED:
        return None
    if intake.drawn and intake.sent_for != Review.Purpose.RECALL:
        return Review.Purpose.GOLD
    return Review.Purpose(intake.sent_for) if intake.sent_for else None


def _why_an_expert(facts: Facts) -> Review.Purpose | None:
    if facts.needs_audit:
        return Review.Purpose.AUDIT
    if facts.intake.gates == Intake.Gates.FAILED:
        return None
    if facts.intake.gates == Intake.Gates.UNKNOWN:
        return Review.Purpose.UNKNOWN_GATE
    if purpose := _why_whatever_the_votes(facts.intake):
        return purpose
    if facts.intake.panel is None:
        return Review.Purpose.NO_PANEL
    if facts.reserved:
        return Review.Purpose.RESERVED
    decides = facts.consensus and not why_void(facts.intake.panel, facts.standing)
    return None if decides else Review.Purpose.NO_CONSENSUS
