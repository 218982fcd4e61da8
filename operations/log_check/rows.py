"""From rows to records: whatever must be signed is, and each episode has one current decision."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce

from accounts.models import Project
from audits.models import Alarm, LotRecord
from batches.models import Decision, Intake, IntakeSummary, Proof
from batches.states import PENDING, SHELVED, State
from contests.models import Panel, Round, Seat, Voiding
from judgments.models import RULINGS
from records.checking import Fault
from records.models import Manifest
from records.statements import CERTIFICATE_VOID
from reviews.models import Gold, Qualification

ALWAYS, NEVER = ~Q(pk__in=[]), Q(pk__in=[])
UNDER_WAY = (
    Round.State.OPEN,
    Round.State.WAITING,
    Round.State.RANKING,
    Round.State.SEALED,
    Round.State.VOTING,
)
PAGE = 1000


def check_rows(project: Project) -> Iterator[Fault]:
    for rows, field, kind, due in _links(project):
        kinds = [kind, "round"] if kind == "certificate" else [kind]
        record = project.records.filter(pk=OuterRef(field), kind__in=kinds)
        name = rows.model._meta.verbose_name
        for pk in _ids(rows.filter(due | Q(**{f"{field}__isnull": False}), ~Exists(record))):
            yield Fault("unsigned", f"The {name} with id {pk} has no {kind} record in this log.")
    for rows, said in _contradictions(project):
        for pk in _ids(rows):
            yield Fault("current", f"The {rows.model._meta.verbose_name} with id {pk} {said}.")


def _links(project: Project) -> Iterator[tuple[QuerySet[Any], str, str, Q]]:
    """Rows, their field that names a record, its kind, and the rows in which it must be set."""
    decisions = Decision.objects.filter(intake__rubric__project=project)
    panels = Panel.objects.filter(round__rubric__project=project)
    rounds = Round.objects.filter(rubric__project=project)
    yield decisions, "record", "decision", ALWAYS
    yield decisions, "recall", "recall", NEVER
    yield project.rubrics.all(), "record", "rubric", ALWAYS
    yield Gold.objects.filter(placement__project=project), "freeze", "gold", ALWAYS
    yield rounds, "record", "certificate", ~Q(state__in=UNDER_WAY) | Q(panel__isnull=False)
    yield Seat.objects.filter(panel__in=panels), "unseated", "seat", NEVER
    yield panels, "keep_off", "seat", NEVER
    yield panels, "drop_off", "seat", NEVER
    yield Alarm.objects.filter(panel__in=panels), "record", "seat", ALWAYS
    yield Voiding.objects.filter(panel__in=panels), "record", CERTIFICATE_VOID, ALWAYS
    yield project.deliveries.all(), "record", "release", NEVER
    yield LotRecord.objects.filter(batch__rubric__project=project), "record", "release", ALWAYS
    yield (
        project.qualifications.all(),
        "record",
        "qualification",
        ~Q(state=Qualification.State.TRAINING),
    )
    yield project.episodes.filter(erasure__gt=0), "erasure", "erasure", ALWAYS
    yield Manifest.objects.filter(record__project=project), "record", "manifest", ALWAYS


def _contradictions(project: Project) -> Iterator[tuple[QuerySet[Any], str]]:
    intakes = Intake.objects.filter(rubric__project=project)
    own = Decision.objects.filter(intake=OuterRef("pk"))
    current = own.filter(successor=None, recall=None)
    is_wrong = Q(decision__isnull=False) & ~Exists(current.filter(pk=OuterRef("decision")))
    yield intakes.filter(is_wrong), "follows a decision that is superseded, recalled or not its own"
    yield intakes.filter(Exists(current), decision=None), "is pending, yet a decision on it stands"

    decisions = Decision.objects.filter(intake__rubric__project=project)
    earlier = Decision.objects.filter(intake=OuterRef("intake"), pk__lt=OuterRef("pk"))
    forked = Exists(earlier.filter(successor=None))
    yield decisions.filter(forked), "leaves an earlier decision on its episode standing"
    rival = Intake.objects.filter(episode=OuterRef("episode"), pk__lt=OuterRef("pk")).exclude(
        SHELVED
    )
    yield intakes.filter(Exists(rival), ~SHELVED), "is a second current one of its episode"

    disagrees = Q(PENDING, decision__isnull=False) | Q(state=State.DECIDED, decision=None)
    yield intakes.filter(disagrees), "has a state that its decision contradicts"

    decided = Coalesce("intake__decision__verdict", Value(IntakeSummary.PENDING))
    summaries = project.summaries.alias(decided=decided).exclude(verdict=F("decided"))
    yield summaries, "shows another verdict than its episode's decision"

    decider = Case(
        When(intake__decision__judgment__source__in=RULINGS, then=Value(IntakeSummary.CUSTOMER)),
        default=Coalesce("intake__decision__decided_by", Value("")),
    )
    misnamed = project.summaries.alias(decider=decider).exclude(decided_by=F("decider"))
    yield misnamed, "shows another decider than its episode's decision"

    # Whether these intakes have the proof that they claim is asked from its record.
    has_proof = Q(proof=Proof.CERTIFICATE, intake__certified=True) | Q(
        proof=Proof.RELEASE,
        intake__delivery__record__isnull=False,
        intake__delivery__project=project,
    )
    unfounded = project.summaries.exclude(proof="").exclude(has_proof, decided_by=Decision.By.PANEL)
    yield unfounded, "shows a proof that its episode's decision does not have"

    panels = Panel.objects.filter(round__rubric__project=project)
    seats = Seat.objects.filter(panel__in=panels, unseated__isnull=False, builder_left=False)
    raised = Alarm.objects.filter(seat=OuterRef("pk"), record=OuterRef("unseated"))
    yield seats.filter(~Exists(raised)), "was unseated by a record that is not about it"


def _ids(rows: QuerySet[Any]) -> Iterator[int]:
    last = -1
    while page := list(rows.filter(pk__gt=last).order_by("pk").values_list("pk", flat=True)[:PAGE]):
        yield from page
        last = page[-1]
