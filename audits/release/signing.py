"""The record of a release."""

from django.db.models import Exists, OuterRef, Q, QuerySet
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


def sign(release: Release, reading: Reading) -> None:
    """Sign a reading, which proves the automatic decisions that were unreached at its level."""
    delivery, project = release.delivery, release.rubric.project
    intakes = delivery.intakes.all()
    # A decision that changed while the record was written would keep it from ever verifying.
    list(intakes.select_for_update(no_key=True).values_list("pk", flat=True))
    proved = intakes.filter(BY_PANEL, left_at=None)
    undecided = intakes.filter(decision=None).values_list("episode__digest", flat=True)
    batches = Batch.objects.filter(pk__in=intakes.values("batch")).order_by("pk")
    rounds = Panel.objects.filter(pk__in=intakes.values("panel")).values("round__record")
    caveats = _caveats(release)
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
                "decisions": _first_records(intakes),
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
            "proves": _first_records(proved),
            "begun_by": str(release.begun_by.public_id),
            "stopped_by": release.stopped_by and str(release.stopped_by.public_id),
        },
        cites=[release.rubric.record, *Record.objects.filter(pk__in=rounds).defer("envelope")],
    )
    delivery.save(update_fields=["record"])
    release.further_labels = 0
    release.save(update_fields=["further_labels"])
    summaries.note_released(proved)
    text = f"A release of {delivery.size:,} episodes is signed. {' '.join(statements)}"
    tell(project, text, kind="release_signed", key=str(release.public_id))


def statements_for(release: Release, reading: Reading) -> list[str]:
    """The sentences that signing this reading now would sign."""
    return WORDINGS[WORDING](reading, _caveats(release))


def _first_records(intakes: QuerySet[Intake]) -> list[list[int]]:
    """The indexes of their decisions' records. A restated decision is named by its first."""
    first = Coalesce("decision__restates__record__index", "decision__record__index")
    return ranges_of(intakes.exclude(decision=None).values_list(first, flat=True))


def _caveats(release: Release) -> Caveats:
    intakes = release.delivery.intakes.all()
    customers = release.rubric.project.memberships.filter(role=Role.CUSTOMER)
    could_see = Q(decision__judgment__source=Source.IMPORT) | Q(
        decision__judgment__judge__in=[str(one.user.public_id) for one in customers]
    )
    shown = Exists(Decision.objects.filter(intake=OuterRef("pk"), decided_by=Decision.By.PANEL))
    advised = Exists(Exposure.objects.filter(episode=OuterRef("episode")))
    by_people = intakes.filter(decision__judgment__isnull=False)
    ruled = Q(decision__judgment__source__in=RULINGS)
    gone = intakes.filter(AUTOMATIC, left_at__isnull=False, decision__judgment=None)
    return Caveats(
        ruled=by_people.filter(ruled).count(),
        unchecked=gone.count(),
        sighted=by_people.filter(~ruled, could_see, shown | advised).count(),
    )
