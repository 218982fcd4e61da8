"""Drawing a lot's spot check, and releasing the lot on it."""

from math import ceil
from typing import Any

from django.db import transaction
from django.db.models import Q

from accounts.actions import tell
from accounts.draws import draw
from audits.lots import UNDECIDED, UNHEARD, Lot
from audits.models import SpotCheck
from audits.release_status import figures_of
from audits.statistics import RISK, lot_bound, sample_size
from batches.facts import ADVANCE
from batches.models import Decision, Intake
from batches.states import PENDING
from batches.transitions import send_all_to_experts
from contests.examples import classes_in
from inputs.errors import Conflict
from jobs.actions import enqueue
from judgments.models import RULINGS
from records.actions import append
from records.models import Record
from records.statements import Subject, digest
from reviews.models import Review
from reviews.queries import final_word

RECALL_LOT = "lot.recall"


@transaction.atomic
def draw_spot_check(lot: Lot) -> SpotCheck:
    """Top the fresh audits up to the sample's size. A lot is never drawn from again."""
    project = lot.batch.rubric.project
    project.lock()
    if lot.batch.spot_checks.filter(lot=lot.number).exists():
        raise Conflict("already_drawn", "This lot has had its one draw.")
    if obstacle := figures_of(lot.batch, [lot])[0].obstacle:
        raise Conflict("lot_not_ready", obstacle)
    kept, audited = (
        dict(some.values_list("pk", "episode__digest")) for some in (lot.kept, lot.audited)
    )
    shuffled = sorted(kept, key=lambda pk: draw(project.draw_key, "spot check", kept[pk]))
    further = shuffled[: max(sample_size(len(kept) + len(audited), lot.limit) - len(audited), 0)]
    check = lot.batch.spot_checks.create(
        lot=lot.number,
        kept=len(kept) + len(audited),
        population=digest(sorted([*kept.values(), *audited.values()])),
    )
    check.sample.set([*audited, *further])
    # The check cannot speak for what gets past its gates later, so no panel may keep that.
    late = lot.intakes.filter(PENDING | Q(decision__decided_by=Decision.By.GATE), audited=False)
    for some in (lot.intakes.filter(pk__in=further), late):
        send_all_to_experts(some, Review.Purpose.SPOT_CHECK)
    enqueue(ADVANCE, further, project=project.pk)
    return check


@transaction.atomic
def conclude(check_id: int) -> None:
    check = SpotCheck.objects.select_for_update().get(pk=check_id)
    lot = Lot(check.batch, check.lot)
    unheard = check.sample.filter(UNHEARD, episode__replaced=False)
    if check.state == SpotCheck.State.CHECKING and not unheard.exists():
        _weigh(check, lot)
    elif check.state == SpotCheck.State.FAILED and not (lot.kept.exists() or lot.pending.exists()):
        _release(check, lot, "Experts have reviewed all that the panel kept in this lot.", 0)


def _weigh(check: SpotCheck, lot: Lot) -> None:
    sample = list(check.sample.select_related("decision__judgment", "panel__round", "rubric"))
    check.critical = sum(map(_is_critical, sample))
    check.bound = lot_bound(check.kept, len(sample), check.critical)
    if check.bound <= lot.limit:
        apart = f", apart from {check.critical} that the check took out," if check.critical else ""
        statement = (
            f"At most {ceil(check.bound * 1000) / 10:g}% of what the panel kept in this lot{apart} "
            f"is critical, at {1 - RISK:.0%} confidence."
        )
        nothing = "Nothing in this lot is kept on the panel's word."
        _release(check, lot, statement if check.kept else nothing, check.bound)
        return
    found = f"Experts found {check.critical} critical among {len(sample)} of the panel's Keeps."
    check.state, check.failure = SpotCheck.State.FAILED, _record(check, lot, "failed", found, None)
    check.save()
    enqueue(RECALL_LOT, [check.pk], project=check.failure.project_id)
    text = f"{lot} failed its spot check. {found} They now review the rest."
    tell(check.failure.project, text, kind="lot_failed", key=str(check.pk))


def _is_critical(intake: Intake) -> bool:
    """Whether it counts against its lot, as one does that nobody could look at."""
    word = intake.decision and intake.decision.judgment
    if word and word.source in RULINGS:
        word = final_word(intake.episode, intake.rubric)
    if not word or intake.panel is None:
        return True
    return bool(classes_in(word.answer, intake.rubric.definition, intake.panel.round.classes))


def _release(check: SpotCheck, lot: Lot, statement: str, share: float) -> None:
    check.state = SpotCheck.State.RELEASED
    check.release = _record(check, lot, "released", statement, share)
    check.save()
    text = f"{lot} has passed. {statement}"
    tell(check.release.project, text, kind="lot_released", key=str(check.pk))


def _record(check: SpotCheck, lot: Lot, result: str, statement: str, share: float | None) -> Record:
    heard = check.sample.exclude(UNDECIDED).values("decision__record")
    predicate: dict[str, Any] = {
        "result": result,
        "statement": statement,
        "batch": str(lot.batch.public_id),
        "lot": lot.number,
        "critical_share_at_most": share,
        "limit": lot.limit,
        "confidence": 1 - RISK,
        "spot_check": {
            "kept": check.kept,
            "sample": check.sample.count(),
            "critical": check.critical,
            "bound": check.bound,
        },
    }
    earlier = [check.failure] if check.failure else []
    return append(
        project=lot.batch.rubric.project,
        kind="release",
        subjects=[Subject("kept-episodes", check.population)],
        predicate=predicate,
        cites=[lot.batch.rubric.record, *earlier, *Record.objects.filter(pk__in=heard)],
    )
