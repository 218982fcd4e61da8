"""Keeping each intake's summary true."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, get_args

from django.db.models import Q, QuerySet

from batches import habits
from batches.claims import claim_in, plain
from batches.facts import Facts
from batches.failures import failures_of, stage_of
from batches.models import Batch, Decision, Intake, IntakeSummary, Proof
from batches.rework.fixes import length_of
from batches.states import is_current
from checks.findings import Assessment
from checks.queries import assessment_of, with_measured
from checks.rank import badness
from jobs.prepared import prepared, update
from judgments.models import RULINGS
from rubrics.answers import Failure
from rubrics.schema import Severity, Stage

# What datasets call each thing in their metadata, the likeliest first.
FIELDS = {
    "rig": ("rig", "rig_id", "station", "robot_id", "robot", "device", "device_id", "robot_type"),
    "operator": ("operator", "operator_id", "teleoperator", "collector", "user", "user_id"),
    "pipeline": ("pipeline_version", "pipeline", "tracker_version", "software_version"),
}
STAGES: tuple[str, ...] = get_args(Stage)
LONGEST = 200
FILLED_AT_ONCE = 1000


def create(intakes: Iterable[Intake]) -> None:
    summaries = (IntakeSummary(intake=intake, **_described(intake)) for intake in intakes)
    IntakeSummary.objects.bulk_create(summaries, batch_size=500, ignore_conflicts=True)


def note(facts: Facts) -> None:
    fields = _described(facts.intake) | _measured(facts) | _decided(facts)
    if not (stored := _stored(facts.intake.pk)):
        IntakeSummary.objects.create(intake=facts.intake, **fields)
    # SQLite rewrites the indexes of every column that is set, whether it changes or not.
    elif new := {name: now for name, now in fields.items() if getattr(stored[0], name) != now}:
        update(stored[0], **new)


@prepared
def _stored(intake_id: int) -> QuerySet[IntakeSummary]:
    return IntakeSummary.objects.filter(pk=intake_id)


def note_claim(intake: Intake, claimed: bool | None) -> None:
    """Store whether its logs call it a success, unless its metadata has said."""
    if claimed is not None:
        IntakeSummary.objects.filter(pk=intake.pk, claimed=None).update(claimed=claimed)


def set_current(intakes: QuerySet[Intake], *, current: bool) -> None:
    IntakeSummary.objects.filter(pk__in=intakes.values("pk")).update(current=current)
    habits.forget(intakes.values_list("batch", flat=True))


def fill_in_flags(batch: Batch) -> bool:
    """Store the flags of some that an earlier release summarised. Says whether none is left."""
    lacking = batch.summaries.filter(flags=None, badness__isnull=False, current=True)
    intakes = Intake.objects.filter(pk__in=lacking.values("pk"), episode__measured__isnull=False)
    some = list(with_measured(intakes)[:FILLED_AT_ONCE])
    alike = defaultdict(list)
    for intake in some:
        alike[_flags(assessment_of(intake.episode, batch.rubric.definition))].append(intake.pk)
    for flags, ids in alike.items():
        IntakeSummary.objects.filter(pk__in=ids, flags=None).update(flags=flags)
    return len(some) < FILLED_AT_ONCE


def note_released(intakes: QuerySet[Intake]) -> None:
    IntakeSummary.objects.filter(pk__in=intakes.values("pk")).update(proof=Proof.RELEASE)


def listed(names: Iterable[str]) -> str:
    inside = "|".join(sorted(set(names)))
    return inside and f"|{inside}|"


def names_in(cell: str) -> list[str]:
    return cell.split("|")[1:-1]


def flagged_by(check: str) -> Q:
    return Q(flags__contains=listed([check]))


def _described(intake: Intake) -> dict[str, Any]:
    episode = intake.episode
    metadata: dict[str, str] = episode.description.get("metadata", {})
    known = {plain(key): text.strip() for key, text in metadata.items()}
    claimed = claim_in(metadata)

    def first(keys: Sequence[str]) -> str:
        return next((known[key][:LONGEST] for key in keys if known.get(key)), "")

    return {
        "project_id": episode.project_id,
        "batch_id": intake.batch_id,
        "current": is_current(intake.state),
        "name": episode.name,
        "task": episode.description.get("instruction", "")[:LONGEST],
        "session": episode.group,
        # Left alone where the metadata is silent, since the logs may have said.
        **({} if claimed is None else {"claimed": claimed}),
        "segments": len(episode.description.get("captions", ())) or 1,
        **{field: first(keys) for field, keys in FIELDS.items()},
    }


def _measured(facts: Facts) -> dict[str, Any]:
    flags = (finding for finding in facts.assessment.findings if finding.level == "flag")
    suggested = (facts.rubric.reason_for(flag.check, flag.covers) for flag in flags)
    return {
        "badness": badness(facts.assessment),
        "flags": _flags(facts.assessment),
        "duration_s": facts.assessment.duration_s or 0,
        "flagged": listed(reason.id for reason in suggested if reason),
    }


def _flags(assessment: Assessment) -> str:
    return listed(finding.check for finding in assessment.findings if finding.level == "flag")


def _decided(facts: Facts) -> dict[str, Any]:
    decision, failures = facts.intake.decision, failures_of(facts)
    ruled = decision and decision.judgment and decision.judgment.source in RULINGS
    severities = {failure.severity for failure in failures}
    dropped = decision is not None and decision.verdict != "keep"
    harmful = [failure for failure in failures if failure.severity != "low"]
    return {
        "verdict": decision.verdict if decision else IntakeSummary.PENDING,
        "decided_by": IntakeSummary.CUSTOMER if ruled else decision.decided_by if decision else "",
        "decided_at": (decision.restates or decision).record.created_at if decision else None,
        "proof": _proof(facts.intake),
        "reasons": listed(failure.reason for failure in failures),
        "tags": listed(decision.tags if decision else ()),
        "severity": next((name for name in get_args(Severity) if name in severities), ""),
        **(_loss(facts, harmful) if dropped else {"stage": "", "lost_s": 0, "lost_segments": 0}),
    }


def _proof(intake: Intake) -> str:
    if intake.decision is None or intake.decision.decided_by != Decision.By.PANEL:
        return ""
    if intake.certified:
        return Proof.CERTIFICATE
    is_released = intake.delivery and intake.delivery.record_id and intake.left_at is None
    return Proof.RELEASE if is_released else ""


def _loss(facts: Facts, failures: list[Failure]) -> dict[str, Any]:
    """What a drop loses: the whole episode for a Reject, and the marked stretches for a Rework."""
    assert facts.intake.decision is not None
    stages = [stage_of(failure, facts) for failure in failures]
    whole = (0.0, facts.assessment.duration_s or 0)
    spans = [(one.start_s or 0, whole[1] if one.end_s is None else one.end_s) for one in failures]
    if facts.intake.decision.verdict == "reject" or not spans:
        spans = [whole]
    captions = facts.intake.episode.description.get("captions", ())
    touched = [
        spans == [whole] or any(a < one["end_s"] and one["start_s"] < b for a, b in spans)
        for one in captions
    ]
    return {
        "stage": min(stages, key=STAGES.index, default=""),
        "lost_s": length_of((start_s, min(end_s, whole[1])) for start_s, end_s in spans),
        "lost_segments": sum(touched) if captions else 1,
    }
