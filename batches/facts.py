"""All that is known about one intake at one moment."""

from django.db.models import QuerySet
from django.utils.functional import cached_property

from batches.gates import apply_gates, why_unkeepable
from batches.models import Intake
from checks.queries import assessment_of
from contests.models import Round
from contests.standing import Standing, standing
from jobs.prepared import prepared
from judgments.models import Judgment
from judgments.queries import answers_for
from records.models import Record

ADVANCE = "batches.tasks.advance"
_answers_for = prepared(answers_for)


@prepared
def _certificate(round_id: int) -> QuerySet[Record]:
    signed = Round.objects.filter(pk=round_id).values("record")
    return Record.objects.filter(pk__in=signed).defer("envelope")


class Facts:
    def __init__(self, intake: Intake) -> None:
        self.intake = intake
        self.rubric = intake.rubric.rubric
        self.assessment = assessment_of(intake.episode, self.rubric)
        self.gates = apply_gates(self.assessment, self.rubric)

    @property
    def why_unkeepable(self) -> str:
        return why_unkeepable(self.assessment, self.gates)

    @cached_property
    def votes(self) -> list[Judgment]:
        return _answers_for(ADVANCE, self.intake.pk) if self.intake.panel_id else []

    @cached_property
    def standing(self) -> Standing | None:
        return standing(self.intake.panel) if self.intake.panel else None

    @cached_property
    def certificate(self) -> Record | None:
        return _certificate(self.intake.panel.round_id)[0] if self.intake.panel else None

    @cached_property
    def consensus(self) -> str | None:
        """By the panel as it stands now, whenever the votes were cast."""
        return self.standing.consensus(self.votes) if self.standing else None

    @property
    def reserved(self) -> list[str]:
        """The reasons reserved for experts that a vote or a flag names."""
        voted = {reason for vote in self.votes for reason in vote.answer.reasons}
        flagged = {f.check for f in self.assessment.findings if f.level == "flag"}
        return [
            reason.id
            for reason in self.rubric.reasons
            if reason.experts_only and (reason.id in voted or flagged & set(reason.checks))
        ]

    @property
    def needs_audit(self) -> bool:
        """An episode that a gate rejects and that has no picture leaves nothing to look at."""
        return self.intake.audited and bool(self.assessment.playable or not self.gates.failed)
