"""Replays: drawing each seat's stock of retired gold, and counting what it made of them.

They wait as spare assignments, and the live flow slips them in.
"""

from math import log

from django.db import transaction
from django.db.models import QuerySet

from accounts.actions import tell
from accounts.draws import uniform
from audits.evidence import in_turn, observe
from audits.models import Replay, Stock
from batches.automation import batch_of, gold_of
from batches.panels.held_back import passing_gold
from contests.examples import classes_in
from contests.models import Round, Seat
from contests.queries import seat_state
from contests.seating import lock_panel, lock_panels, seating
from judgments.models import OUR_FAULTS, Assignment, Source
from reviews.models import Gold, Pool
from reviews.queries import current_gold

COUNT = "replay.count"
# Of a seat's whole stock.
RUNNING_OUT = 0.1
MOST_WHEN_QUALIFIED = 500


@transaction.atomic
def stock(panel_id: int, latest: Round) -> None:
    panel = lock_panel(panel_id)
    Stock.objects.update_or_create(panel=panel, defaults={"round": latest})
    seats = [seat for seat in seating(panel).seated if seat_state(seat)[0] == "serving"]
    gold = _retired_gold(panel.round) if seats else []
    for seat in seats:
        drawn = set(seat.replays.values_list("assignment__episode", flat=True))
        spares = Assignment.objects.bulk_create(
            Assignment(
                episode=one.episode,
                rubric=panel.round.rubric,
                source=Source.EVALUATOR,
                judge=seat.version.digest,
                state=Assignment.State.SPARE,
                position=f"{_turn(one, seat):016.10f}",
                offered_at=None,
                then=COUNT,
                subject=seat.pk,
            )
            for one in gold
            if one.episode_id not in drawn
        )
        Replay.objects.bulk_create(Replay(seat=seat, assignment=spare) for spare in spares)


def _retired_gold(held: Round) -> list[Gold]:
    """Of random draws alone. A qualified panel is soon chosen again, so the latest will do."""
    if not held.qualifying:
        return [one for one in gold_of(batch_of(held)) if one.placement.pool == Pool.RETIRED]
    retired = passing_gold(held.rubric).filter(random=True, placement__pool=Pool.RETIRED)
    return list(retired.order_by("-pk")[:MOST_WHEN_QUALIFIED])


@transaction.atomic
def count(seat_id: int) -> None:
    lock_panels(Seat.objects.values_list("version__project", flat=True).get(pk=seat_id))
    seat = Seat.objects.get(pk=seat_id)
    sent = uncounted().filter(seat=seat).order_by("assignment__offered_at", "pk")
    due = in_turn(sent.values_list("pk", "assignment__judgment__created_at"))
    # One that we could not show would pass for a catch, and water down the misses.
    shown = sent.filter(pk__in=due).exclude(assignment__judgment__error__in=OUR_FAULTS)
    for replay in shown.select_related("assignment__judgment__episode"):
        vote = replay.assignment.judgment
        word = current_gold(vote.rubric).get(episode=vote.episode).judgment.answer
        observe(
            seat.panel,
            seat,
            vote.verdict,
            word=word,
            episode=vote.episode,
            intake=None,
            voted_at=vote.created_at,
        )
    Replay.objects.filter(pk__in=due).update(counted=True)
    drawn = seat.replays.count()
    left = seat.replays.filter(assignment__state=Assignment.State.SPARE).count()
    restocks = seat.panel.round.qualifying
    if are_few(left, of=drawn) and not restocks and seat_state(seat)[0] == "serving":
        text = (
            f"Replays for {seat.version.name} are running out: {left} left. "
            "A new round retires more gold. Until then, only fresh audits will watch it."
        )
        tell(seat.version.project, text, kind="replays_low", key=f"{seat.pk} {drawn}")


def uncounted() -> QuerySet[Replay]:
    sent = [Assignment.State.OPEN, Assignment.State.ANSWERED]
    return Replay.objects.filter(counted=False, assignment__state__in=sent)


def are_few(left: int, *, of: int) -> bool:
    return left <= RUNNING_OUT * of


def _turn(gold: Gold, seat: Seat) -> float:
    """Its place in a weighted draw without repeats, as an exponential random time."""
    contest = seat.panel.round
    rubric, key = contest.rubric.definition, contest.rubric.project.draw_key
    classes = classes_in(gold.judgment.answer, rubric, contest.classes)
    weight = max((rubric.audits.replay_weights.get(name, 1) for name in classes), default=1)
    return -log(1 - uniform(key, f"replay order {seat.pk}", gold.episode.digest)) / weight
