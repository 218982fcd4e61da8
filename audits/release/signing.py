"""The record of a release."""

from django.db.models import Case, Count, Exists, IntegerField, OuterRef, Q, QuerySet, When
from django.db.models.functions import Coalesce

from accounts.actions import tell
from accounts.models import Role
from audits.models import Release
from audits.release.deliveries import AUTOMATIC, BY_PANEL
from batches import summaries
from batches.models import Batch, Decision, Intake
from contests.models import Panel
from judgments.models import RULINGS, Source
from records.actions import append
from records.models import Record
from records.release_bound import Reading
from records.releases import WORDING, WORDINGS, Caveats, ranges_of, result_of
from records.statements import Subject
from reviews.models import Exposure

PROVED = BY_PANEL & Q(left_at=None)


def sign(release: Release, reading: Reading) -> None:
    """Sign a reading, which proves the automatic decisions that were unreached at its level."""
    delivery, project = release.delivery, release.rubric.project
    intakes = delivery.intakes.all()
    # A decision that changed while the record was written would keep it from ever verifying.
    list(intakes.select_for_update(no_key=True).values_list("pk", flat=True))
    undecided = intakes.filter(decision=None).values_list("episode__digest", flat=True)
    batches = Batch.objects.filter(pk__in=intakes.values("batch")).order_by("pk")
    rounds = Panel.objects.filter(pk__in=intakes.values("panel")).values("round__record")
    caveats = _caveats(release)
    all_decisions, proved_decisions = _first_records(intakes)
    statements = WORDINGS[WORDING](reading, caveats)
    delivery.record = append(
        project=project,
        kind="release",
        subjects=[Subject("delivery", delivery.digest)],
        predicate={
            "result": result_of(reading),
            "statement": " ".join(statements),
            "wording": WORDING,
            "rubric": release.rubric.digest,
            "delivery": {
                "episodes": delivery.size,
                "batches": [str(batch.public_id) for batch in batches],
                "decisions": all_decisions,
                "undecided": sorted(undecided),
                **caveats.model_dump(),
            },
            "level": reading.level,
            "streams": [
                stream.model_dump(mode="json")
                | {
                    "log_evidence": stream.log_evidence(reading.level),
                    "excess": stream.least_excess(reading.level),
                }
                for stream in reading.streams
            ],
            "proves": proved_decisions,
            "begun_by": str(release.begun_by.public_id),
            "stopped_by": release.stopped_by and str(release.stopped_by.public_id),
        },
        cites=[release.rubric.record, *Record.objects.filter(pk__in=rounds).defer("envelope")],
    )
    delivery.save(update_fields=["record"])
    release.further_labels = 0
    release.save(update_fields=["further_labels"])
    summaries.note_released(intakes.filter(PROVED))
    text = f"A release of {delivery.size:,} episodes is signed. {' '.join(statements)}"
    tell(project, text, kind="release_signed", key=str(release.public_id))


def statements_for(release: Release, reading: Reading) -> list[str]:
    """The sentences that signing this reading now would sign."""
    return WORDINGS[WORDING](reading, _caveats(release))


def _first_records(intakes: QuerySet[Intake]) -> tuple[list[list[int]], list[list[int]]]:
    """The record indexes of their decisions, and of the proved. A restated one has its first."""
    first = Coalesce("decision__restates__record", "decision__record", output_field=IntegerField())
    is_proved = Case(When(PROVED, then=1), default=0)
    rows = list(intakes.exclude(decision=None).values_list(first, is_proved))
    index_of = _indexes([record for record, _ in rows])
    every = ranges_of(index_of[record] for record, _ in rows)
    return every, ranges_of(index_of[record] for record, proved in rows if proved)


def _indexes(records: list[int]) -> dict[int, int]:
    """By id, for a stretch of the log that holds these. It reads an index, as records are large."""
    if not records:
        return {}
    # A log's records have rising ids.
    ends = Record.objects.values_list("project", "index")
    (project, first), (_, last) = ends.get(pk=min(records)), ends.get(pk=max(records))
    stretch = Record.objects.filter(project=project, index__range=(first, last))
    return dict(stretch.values_list("pk", "index"))


def _caveats(release: Release) -> Caveats:
    intakes = release.delivery.intakes.all()
    customers = release.rubric.project.memberships.filter(role=Role.CUSTOMER)
    could_see = Q(decision__judgment__source=Source.IMPORT) | Q(
        decision__judgment__judge__in=[str(one.user.public_id) for one in customers]
    )
    decisions = Decision.objects.filter(intake=OuterRef("pk"))
    # The decision on an audit shows the votes too, to whoever corrects it.
    corrected = Exists(decisions.filter(judgment__lt=OuterRef("decision__judgment")))
    shown = Q(Exists(decisions.filter(decided_by=Decision.By.PANEL))) | (AUTOMATIC & Q(corrected))
    advised = Q(Exists(Exposure.objects.filter(episode=OuterRef("episode"))))
    by_people = Q(decision__judgment__isnull=False)
    ruled = Q(decision__judgment__source__in=RULINGS)
    gone = AUTOMATIC & Q(left_at__isnull=False, decision__judgment=None)
    counts = intakes.aggregate(
        ruled=Count("pk", filter=ruled),
        unchecked=Count("pk", filter=gone),
        sighted=Count("pk", filter=by_people & ~ruled & could_see & (shown | advised)),
    )
    return Caveats(**counts)
