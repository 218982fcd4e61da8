from django.db.models import Exists, F, OuterRef, Subquery

from audits import fresh, recalls, replays
from audits.models import Alarm, Release, Replay
from audits.release import actions as releases
from contests.models import Panel, Round
from jobs.actions import task
from jobs.models import Queue
from jobs.sweeps import for_each
from judgments.models import Assignment


@task(Queue.DECIDE)
def count_replays(seat_id: int) -> None:
    replays.count(seat_id)


@task(Queue.DECIDE)
def recall(alarm_id: int) -> None:
    recalls.recall_after(Alarm.objects.get(pk=alarm_id))


def stock_replays() -> None:
    """Draw replays for each panel from the gold that rounds have retired since it last drew."""
    ended = Round.objects.filter(
        rubric__project=OuterRef("round__rubric__project"), record__isnull=False
    )
    panels = Panel.objects.annotate(latest=Subquery(ended.order_by("-record").values("pk")[:1]))
    behind = dict(panels.exclude(stock__round=F("latest")).values_list("pk", "latest"))
    for_each(behind, lambda panel: replays.stock(panel, Round.objects.get(pk=behind[panel])))


def count() -> None:
    fresh.count_finished()
    answered = Assignment.objects.filter(pk=OuterRef("assignment"), state=Assignment.State.ANSWERED)
    out_of_turn = Replay.objects.filter(Exists(answered), counted=False)
    for_each(set(out_of_turn.values_list("seat", flat=True)), replays.count)


def advance_releases() -> None:
    unsigned = Release.objects.filter(delivery__record=None)
    for_each(unsigned.select_related("delivery"), releases.advance_if_ready)
