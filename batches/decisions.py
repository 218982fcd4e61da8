"""Signing decisions and recalls, with all that they rest on."""

from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from django.db.models import QuerySet

from batches.facts import Facts
from batches.models import Decision, Intake, Proof
from batches.overruled import agreeing_answers, overruled_answers
from checks.queries import version_of
from episodes.models import Episode
from episodes.queries import subjects_of
from evaluators import queries as evaluators
from jobs.prepared import insert, prepared
from judgments import queries as judgments
from judgments.models import RULINGS, Judgment, Source
from records.actions import append
from records.models import Record
from records.statements import FreeText, SaltedText, revealed
from reviews.models import Gold, Review
from reviews.queries import judgments_of

OUTCOME = ("verdict", "decided_by", "reasons", "tags", "judgment_id")


@dataclass(frozen=True)
class Outcome:
    """What a decision says."""

    by: Decision.By
    verdict: str
    reasons: Iterable[str]
    tags: Iterable[str] = ()
    # The person's judgment that it follows.
    word: Judgment | None = None


def by_gate(facts: Facts) -> Outcome:
    checks = [gate.check for gate in facts.gates.failed]
    if not facts.carried:
        return Outcome(Decision.By.GATE, facts.gates.verdict, checks)
    verdict = facts.carried.word.verdict if facts.gates.verdict == "rework" else facts.gates.verdict
    reasons = [failure.reason for failure in facts.carried.failures]
    return Outcome(Decision.By.GATE, verdict, [*reasons, *checks])


def carried(facts: Facts) -> dict[str, Any] | None:
    """Whose judgment of which earlier pass settles it, as its record says.

    What they typed is left out, so that erasing it from that pass leaves no copy.
    """
    if not (found := facts.carried):
        return None
    said, untyped = judgments.as_recorded(found.word), {"reason", "severity", "start_s", "end_s"}
    followed = Decision.objects.filter(intake__episode=found.earlier, judgment=found.word)
    return {
        "episode": found.earlier.name,
        "episode_digest": found.earlier.digest,
        "record": followed.order_by("pk").values_list("record__index", flat=True).first(),
        "judgment": {
            **{field: said[field] for field in ("source", "judge", "at", "verdict")},
            "failures": [failure.model_dump(include=untyped) for failure in found.failures],
        },
    }


def by_panel(facts: Facts) -> Outcome:
    assert facts.consensus is not None
    agreeing = agreeing_answers(facts, facts.consensus)
    reasons = [reason for answer in agreeing for reason in answer.reasons]
    tags = [tag for answer in agreeing for tag in answer.tags]
    return Outcome(Decision.By.PANEL, facts.consensus, reasons, tags)


def by_person(facts: Facts) -> Outcome:
    word = facts.ruling or facts.label
    assert word is not None
    # As with a label file, a ruling's verdict is the customer's own, and no blind review.
    by = Decision.By.IMPORT if facts.ruling else Decision.By(word.source)
    answers = [word.answer, *(overruled_answers(facts.intake) if facts.ruling else [])]
    tags = [tag for answer in answers for tag in answer.tags]
    return Outcome(by, word.verdict, answers[0].reasons, tags, word)


def sign_recall(intake: Intake, *, why: str, cause: Record | None) -> None:
    decision = intake.decision
    assert decision is not None
    decision.recall = append(
        project=intake.rubric.project,
        kind="recall",
        subjects=subjects_of(intake.episode),
        predicate={
            "episode": intake.episode.name,
            "recalls": decision.record.index,
            "why": why,
            **_amended(intake),
        },
        cites=[record for record in (decision.record, cause, _release_of(intake)) if record],
    )
    decision.save(update_fields=["recall"])


def sign_again(intake: Intake) -> Decision | None:
    """The same decision on the same grounds, if its episode's name or files have changed."""
    older, episode = intake.decision, intake.episode
    assert older is not None
    signed, subjects = older.record.statement, subjects_of(episode)
    if (signed["predicate"]["episode"], signed["subject"]) == (
        episode.name,
        [subject.descriptor() for subject in subjects],
    ):
        return None
    first = older.restates or older
    texts = [SaltedText(bytes(one.salt), bytes(one.content)) for one in older.record.texts.all()]
    said = revealed(
        signed["predicate"], {one.digest: FreeText(one.content.decode()) for one in texts}
    )
    del said["log"]
    project = intake.rubric.project
    record = append(
        project=project,
        kind="decision",
        subjects=subjects,
        predicate=said
        | {
            "episode": episode.name,
            "supersedes": older.record.index,
            "restates": first.record.index,
        },
        cites=[*project.records.filter(index__in=first.record.cited_indexes), older.record],
    )
    outcome = {field: getattr(older, field) for field in OUTCOME}
    decision = Decision(intake=intake, **outcome, record=record, supersedes=older, restates=first)
    return insert(decision)[0]


def sign(facts: Facts, decided: Outcome) -> Decision:
    """A new decision with its record, superseding the intake's last."""
    intake, word = facts.intake, decided.word
    older = next(iter(_last_decision(intake.pk)), None) if facts.has_history else None
    is_certified = decided.by == Decision.By.PANEL and intake.certified
    outcome = {
        "verdict": decided.verdict,
        "decided_by": decided.by.value,
        "reasons": sorted(set(decided.reasons)),
        "tags": sorted(set(decided.tags)),
    }
    record = append(
        project=intake.rubric.project,
        kind="decision",
        subjects=subjects_of(intake.episode),
        predicate={
            "episode": intake.episode.name,
            **outcome,
            "proof": Proof.CERTIFICATE.value if is_certified else None,
            "supersedes": older.record.index if older else None,
            **_amended(intake),
            **_grounds(facts, word),
            **({"carried": carried(facts)} if word is None and facts.carried else {}),
        },
        cites=[*_cited(facts, word), *([older.record] if older else [])],
    )
    decision = Decision(intake=intake, **outcome, judgment=word, record=record, supersedes=older)
    return insert(decision)[0]


@prepared
def _last_decision(intake_id: int) -> QuerySet[Decision]:
    return Decision.objects.filter(intake=intake_id).order_by("-pk")[:1]


@prepared
def _settled_by(judgment_id: int) -> QuerySet[Review]:
    return Review.objects.filter(outcome=judgment_id).order_by("pk")[:1]


@prepared
def _gold_of(judgment_id: int) -> QuerySet[Gold]:
    gold = Gold.objects.filter(judgment=judgment_id).select_related("freeze")
    return gold.defer("freeze__envelope").order_by("pk")[:1]


def _release_of(intake: Intake) -> Record | None:
    return intake.delivery.record if intake.delivery else None


def _amended(intake: Intake) -> dict[str, int]:
    """A change to an episode that has been released names that release."""
    release = _release_of(intake)
    return {"amends_release": release.index} if release else {}


def _grounds(facts: Facts, word: Judgment | None) -> dict[str, Any]:
    intake, assessment = facts.intake, facts.assessment
    review = next(iter(_settled_by(word.pk)), None) if word else None
    heard = list(judgments_of(review)) if review else []
    people = heard or ([word] if word else [])
    return {
        "episode_digest": intake.episode.digest,
        **_link(intake.episode),
        "batch": str(intake.batch.public_id),
        "rubric": intake.rubric.digest,
        "checks": version_of(intake.episode),
        "findings": [finding.model_dump(mode="json") for finding in assessment.findings],
        "not_assessed": [skipped.model_dump(mode="json") for skipped in assessment.not_assessed],
        "gates": {
            "failed": [gate.check for gate in facts.gates.failed],
            "unknown": [gate.check for gate in facts.gates.unknown],
        },
        "judgments": [judgments.as_recorded(said) for said in (*facts.votes, *people)],
        "panel": _panel(facts),
        "experts": {
            "agreement": review.agreement,
            "standing": len(facts.votes) + people.index(word),
        }
        if review and word
        else None,
        "expert_asked_because": review.purpose if review else None,
        **({"ruling": word.source} if word and word.source in RULINGS else {}),
    }


def _link(episode: Episode) -> dict[str, Any]:
    if not (original := episode.original):
        return {}
    link = {"rework_of": {"episode": original.name, "episode_digest": original.digest}}
    return link | ({"made_by_fix": True} if episode.made_by.exists() else {})


def _panel(facts: Facts) -> dict[str, Any] | None:
    if facts.round_record is None or facts.seating is None:
        return None
    seats = sorted(facts.seating.seated + facts.seating.unseated, key=attrgetter("version_id"))
    return {
        "round": facts.round_record.index,
        "certificate": facts.round_record.index if facts.intake.certified else None,
        "versions": [evaluators.as_recorded(seat.version) for seat in seats],
        "unseated": [seat.version.digest for seat in facts.seating.unseated],
        "keep_quorum": facts.seating.quorums.keep,
        "drop_quorum": facts.seating.quorums.drop,
        "consensus": facts.consensus,
        "reserved_for_experts": facts.reserved,
    }


def _cited(facts: Facts, word: Judgment | None) -> list[Record]:
    intake = facts.intake
    gold = next(iter(_gold_of(word.pk)), None) if word else None
    qualification = None
    if word and word.source == Source.EXPERT:
        attempts = intake.rubric.project.qualifications.filter(expert__public_id=word.judge)
        qualification = attempts.exclude(record=None).order_by("pk").last()
    records = [
        qualification.record if qualification else None,
        intake.rubric.record,
        facts.round_record,
        _release_of(intake),
        *(facts.seating.changes if facts.seating else ()),
        gold.freeze if gold else None,
    ]
    return [record for record in records if record]
