"""All that is known about one intake at one moment."""

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.functional import cached_property

from batches.gates import GateResult, apply_gates, why_unkeepable
from batches.models import Decision, Intake
from batches.rework.carrying import Carried, carried_to
from checks.findings import Assessment
from checks.queries import assessment_of
from contests.models import Panel, Round
from contests.queries import serving_panel
from contests.seating import Seating, seating
from contests.validity import Cause, why_stopped
from episodes.models import Episode
from jobs.prepared import prepared
from jobs.reading_once import read_once_per_group
from judgments.models import RULINGS, Assignment, Judgment, Source
from judgments.queries import answers_for
from records.models import Record
from reviews.models import Review
from reviews.queries import final_word, open_reviews_now

ADVANCE = "intake.advance"
_answers_for = prepared(answers_for)


@prepared
def _voters(intake_id: int) -> QuerySet[Judgment, str]:
    return answers_for(ADVANCE, intake_id).filter(error="").values_list("judge", flat=True)


@read_once_per_group
@prepared
def _round_record(round_id: int) -> QuerySet[Record]:
    signed = Round.objects.filter(pk=round_id).values("record")
    return Record.objects.filter(pk__in=signed).defer("envelope")


@prepared
def _last_ruling(episode_id: int, standard: str) -> QuerySet[Judgment]:
    said = Judgment.objects.filter(episode=episode_id, rubric__standard=standard)
    return said.filter(source__in=RULINGS).order_by("-pk")[:1]


def with_what_exists(intakes: QuerySet[Intake]) -> QuerySet[Intake]:
    """Tells `Facts` which questions it need not ask. Most episodes have none of these."""
    episode = OuterRef("episode")
    said = Judgment.objects.filter(episode=episode).exclude(source=Source.EVALUATOR)
    others = Intake.objects.filter(episode=episode).exclude(pk=OuterRef("pk"))
    decisions = Decision.objects.filter(intake=OuterRef("pk"))
    return intakes.annotate(
        has_history=Q(Exists(said)) | Q(Exists(others)) | Q(Exists(decisions)),
        has_reviews=Exists(Review.objects.filter(episode=episode, outcome=None, withdrawn=False)),
        has_votes=Exists(Assignment.objects.filter(then=ADVANCE, subject=OuterRef("pk"))),
    )


class Facts:
    """What is known of one intake. Each fact is looked up when it is first asked for."""

    def __init__(self, intake: Intake) -> None:
        """What `with_what_exists` found is taken from the intake, since it holds only for now."""
        self.intake, self.rubric, found = intake, intake.rubric.definition, vars(intake)
        # It has none until it is decided, a person judges it, or it has a second intake.
        self.has_history: bool = found.pop("has_history", True)
        if not found.pop("has_reviews", True):
            self.reviews = []
        if not found.pop("has_votes", True):
            self.voters = []

    @cached_property
    def reviews(self) -> list[Review]:
        """Those that are open."""
        return open_reviews_now(self.intake.episode, self.intake.rubric)

    def forget_reviews(self) -> None:
        vars(self).pop("reviews", None)

    @cached_property
    def voters(self) -> list[str]:
        """The versions that had voted on it, on any panel, when this was first asked."""
        return _voters(self.intake.pk)

    @cached_property
    def assessment(self) -> Assessment:
        return assessment_of(self.intake.episode, self.rubric)

    @cached_property
    def gates(self) -> GateResult:
        return apply_gates(self.assessment, self.rubric)

    @property
    def why_unkeepable(self) -> str:
        return why_unkeepable(self.assessment, self.gates)

    @cached_property
    def votes(self) -> list[Judgment]:
        """Those of its panel's seats. An earlier panel may have had others."""
        if self.seating is None:
            return []
        seats = {seat.version.digest for seat in self.seating.seated + self.seating.unseated}
        return [vote for vote in _answers_for(ADVANCE, self.intake.pk) if vote.judge in seats]

    @cached_property
    def seating(self) -> Seating | None:
        return seating(self.intake.panel) if self.intake.panel else None

    @cached_property
    def round_record(self) -> Record | None:
        """The record that seated its panel."""
        return _round_record(self.intake.panel.round_id)[0] if self.intake.panel else None

    @cached_property
    def why_panel_stopped(self) -> Cause | None:
        return why_stopped(self.intake.panel, self.seating) if self.intake.panel else None

    @cached_property
    def consensus(self) -> str | None:
        """The verdict of the panel as it is now, whenever the votes were cast."""
        return self.seating.consensus(self.votes) if self.seating else None

    def forget_panel(self) -> None:
        for fact in ("votes", "seating", "round_record", "why_panel_stopped", "consensus"):
            vars(self).pop(fact, None)

    @property
    def reserved(self) -> list[str]:
        """The reasons reserved for experts that a vote or a flag names."""
        voted = {reason for vote in self.votes for reason in vote.answer.reasons}
        flags = [f for f in self.assessment.findings if f.level == "flag"]
        return [
            reason.id
            for reason in self.rubric.reasons
            if reason.experts_only
            and (
                reason.id in voted or any(reason.is_suggested_by(f.check, f.covers) for f in flags)
            )
        ]

    @cached_property
    def last_ruling(self) -> Judgment | None:
        """The latest ruling under this standard. An abstention lifts the ruling before it."""
        if not self.has_history:
            return None
        return next(iter(_last_ruling(self.intake.episode_id, self.intake.rubric.standard)), None)

    @property
    def ruling(self) -> Judgment | None:
        last = self.last_ruling
        return last if last and last.verdict != "abstain" else None

    @cached_property
    def label(self) -> Judgment | None:
        """What experts or a label file last settled."""
        return final_word(self.intake.episode, self.intake.rubric) if self.has_history else None

    @cached_property
    def carried(self) -> Carried | None:
        """People's word on an earlier pass, if it settles this one. It acts as a hard gate."""
        return carried_to(self.intake.episode, self.rubric, self._word_on)

    def _word_on(self, episode: Episode) -> Judgment | None:
        rulings = _last_ruling(episode.pk, self.intake.rubric.standard)
        standing = (one for one in rulings if one.verdict != "abstain")
        return next(standing, None) or final_word(episode, self.intake.rubric)

    @cached_property
    def seated_panel(self) -> Panel | None:
        batch = self.intake.batch
        return None if batch.awaits_round else serving_panel(self.intake.rubric, batch.population)
