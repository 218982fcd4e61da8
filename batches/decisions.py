"""Making a decision, and signing what it rests on, in one transaction."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from django.db.models import QuerySet

from batches.facts import Facts
from batches.lines import note
from batches.models import Decision, Intake
from batches.overruled import overruled_answers
from checks.queries import version_of
from episodes.models import Episode
from episodes.queries import subjects_of
from evaluators import queries as evaluators
from jobs.prepared import insert, prepared, update
from judgments import queries as judgments
from judgments.models import RULINGS, Judgment, Source
from records.actions import append
from records.models import Record
from records.statements import FreeText, SaltedText, revealed
from reviews.models import Gold
from reviews.queries import judgments_of

OUTCOME = ("verdict", "decided_by", "reasons", "tags", "judgment_id")


def decide_by_gate(facts: Facts) -> None:
    checks = [gate.check for gate in facts.gates.failed]
    _decide(facts, Decision.By.GATE, facts.gates.verdict, reasons=checks)


def decide_by_panel(facts: Facts, verdict: str) -> None:
    assert facts.standing is not None
    counted = facts.standing.counted(facts.votes)
    agreeing = [vote.answer for vote in counted if vote.verdict == verdict]
    _decide(
        facts,
        Decision.By.PANEL,
        verdict,
        reasons=[reason for answer in agreeing for reason in answer.reasons],
        tags=[tag for answer in agreeing for tag in answer.tags],
    )


def decide_by_person(facts: Facts, word: Judgment) -> None:
    answer = word.answer
    # As with a label file, the verdict is the customer's own, and no blind review.
    by = Decision.By.IMPORT if word.source in RULINGS else Decision.By(word.source)
    beneath = overruled_answers(facts.intake) if word.source in RULINGS else []
    tags = [tag for said in (answer, *beneath) for tag in said.tags]
    _decide(facts, by, word.verdict, reasons=answer.reasons, tags=tags, word=word)


def recall(intake: Intake, *, why: str, cause: Record | None = None) -> None:
    """Take back the current decision, on the record. The episode is pending again."""
    decision = intake.decision
    assert decision is not None
    decision.recall = append(
        project=intake.rubric.project,
        kind="recall",
        subjects=subjects_of(intake.episode),
        predicate={"episode": intake.episode.name, "recalls": decision.record.index, "why": why},
        cites=[decision.record, *([cause] if cause else [])],
    )
    decision.save(update_fields=["recall"])
    intake.decision = None
    intake.save(update_fields=["decision"])
    note(Facts(intake))


def restate(intake: Intake) -> None:
    """Sign the decision again, on the same grounds, if its episode's name or files have changed."""
    older, episode = intake.decision, intake.episode
    assert older is not None
    signed, subjects = older.record.statement, subjects_of(episode)
    if (signed["predicate"]["episode"], signed["subject"]) == (
        episode.name,
        [subject.descriptor() for subject in subjects],
    ):
        return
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
    insert(decision)
    update(intake, decision=decision)


def _decide(
    facts: Facts,
    by: Decision.By,
    verdict: str,
    *,
    reasons: Iterable[str],
    tags: Iterable[str] = (),
    word: Judgment | None = None,
) -> None:
    intake = facts.intake
    older = next(iter(_last_decision(intake.pk)), None)
    outcome = {
        "verdict": verdict,
        "decided_by": by.value,
        "reasons": sorted(set(reasons)),
        "tags": sorted(set(tags)),
    }
    record = append(
        project=intake.rubric.project,
        kind="decision",
        subjects=subjects_of(intake.episode),
        predicate={
            "episode": intake.episode.name,
            **outcome,
            "supersedes": older.record.index if older else None,
            **_grounds(facts, word),
        },
        cites=[*_cited(facts, word), *([older.record] if older else [])],
    )
    decision = Decision(intake=intake, **outcome, judgment=word, record=record, supersedes=older)
    insert(decision)
    update(intake, decision=decision)


@prepared
def _last_decision(intake_id: int) -> QuerySet[Decision]:
    return Decision.objects.filter(intake=intake_id).order_by("-pk")[:1]


def _grounds(facts: Facts, word: Judgment | None) -> dict[str, Any]:
    intake, assessment = facts.intake, facts.assessment
    review = word.settles.first() if word and word.source == Source.EXPERT else None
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
    if facts.certificate is None or facts.standing is None:
        return None
    seats = sorted(facts.standing.seated + facts.standing.unseated, key=attrgetter("version_id"))
    return {
        "certificate": facts.certificate.index,
        "versions": [evaluators.as_recorded(seat.version) for seat in seats],
        "unseated": [seat.version.digest for seat in facts.standing.unseated],
        "keep_quorum": facts.standing.quorums.keep,
        "drop_quorum": facts.standing.quorums.drop,
        "consensus": facts.consensus,
        "reserved_for_experts": facts.reserved,
    }


def _cited(facts: Facts, word: Judgment | None) -> list[Record]:
    intake = facts.intake
    gold = Gold.objects.select_related("freeze").filter(judgment=word).first() if word else None
    qualification = None
    if word and word.source == Source.EXPERT:
        standing = intake.rubric.project.qualifications.filter(expert__public_id=word.judge)
        qualification = standing.exclude(record=None).order_by("pk").last()
    records = [
        qualification.record if qualification else None,
        intake.rubric.record,
        facts.certificate,
        *(facts.standing.changes if facts.standing else ()),
        gold.freeze if gold else None,
    ]
    return [record for record in records if record]
