"""A batch's keyed random order, and how much of it experts have labelled.

Any finished prefix of the order is a random draw, and so may become held-out gold.
"""

from functools import cached_property

from django.db.models import Exists, OuterRef, Q, QuerySet

from batches.models import FOR_EXPERTS, Batch, Intake
from judgments.models import Assignment
from reviews.models import Review, Skip
from reviews.queries import SETTLE, current_gold

# The customer had experts take it early, as one of the worst.
CHOSEN = Q(purpose=Review.Purpose.NO_PANEL, random=False)
SETTLED = Q(random=True, outcome__isnull=False)


class GoldOrder:
    def __init__(self, batch: Batch, *, audits_only: bool = False) -> None:
        """Fresh audits are a random draw of their own, which no recall or choice cuts short."""
        self.batch, self._audits_only = batch, audits_only
        self.reviews = Review.objects.filter(
            rubric__project=batch.rubric.project_id,
            rubric__standard=batch.rubric.standard,
            withdrawn=False,
        )

    @property
    def candidates(self) -> QuerySet[Intake]:
        """The episodes that are not gold, and that no gate has set aside."""
        frozen = current_gold(self.batch.rubric).filter(episode=OuterRef("episode"))
        gates = [Intake.Gates.PASSED, Intake.Gates.UNMEASURED]
        found = self.batch.intakes.filter(~Exists(frozen), episode__replaced=False, gates__in=gates)
        return found.filter(audited=True) if self._audits_only else found

    @cached_property
    def end(self) -> Intake | None:
        """Where the order ends for good, since passing over that episode would bias a sample."""
        if self._audits_only:
            return None
        stops = Q(purpose=Review.Purpose.RECALL)
        # A batch without its worst is all that a panel will see of it, but is unlike later ones.
        if self.batch.rubric.definition.gold.scope == "groups":
            stops |= CHOSEN
        stopped = Q(episode__in=self.reviews.filter(stops).values("episode"))
        recalled = self.batch.rubric.intakes.filter(FOR_EXPERTS, sent_for=Review.Purpose.RECALL)
        # One that was drawn before its recall still has its random label.
        recalled = recalled.filter(~self._has(SETTLED))
        ends = Intake.objects.filter(stopped).values("pk").union(recalled.values("pk"))
        # Found first, so that the batch's other episodes are not looked up.
        return min(self.candidates.filter(pk__in=ends), key=lambda one: one.position, default=None)

    @property
    def has_new_labels(self) -> bool:
        return self.candidates.filter(self._has(Q(outcome__isnull=False))).exists()

    @property
    def chosen(self) -> QuerySet[Intake]:
        return self.candidates.filter(self._has(CHOSEN))

    @property
    def unsettled(self) -> QuerySet[Intake]:
        """Those before the end that have no random label yet."""
        return self._ahead.filter(~self._has(SETTLED))

    @property
    def finished(self) -> QuerySet[Intake]:
        """The labelled prefix. It passes over what does not play, and what was chosen."""
        prefix = self._ahead.filter(self._has(SETTLED))
        return prefix.filter(position__lt=self._next.position) if self._next else prefix

    def with_reviews(self, intakes: QuerySet[Intake]) -> list[tuple[Intake, Review | None]]:
        """In the keyed order, each with its latest review."""
        reviews = self.reviews.filter(episode__in=intakes.values("episode")).order_by("pk")
        latest = {one.episode_id: one for one in reviews.select_related("outcome")}
        in_order = intakes.select_related("episode").order_by("position")
        return [(intake, latest.get(intake.episode_id)) for intake in in_order]

    @cached_property
    def _next(self) -> Intake | None:
        return self._unlabelled.order_by("position").first()

    @property
    def _unlabelled(self) -> QuerySet[Intake]:
        answered = Assignment.objects.filter(
            then=SETTLE, subject=OuterRef("pk"), state=Assignment.State.ANSWERED
        )
        unplayable = Q(~Exists(answered), skips__active=True, skips__cause=Skip.Cause.PLAYBACK)
        return self.unsettled.filter(~self._has(unplayable))

    @property
    def _ahead(self) -> QuerySet[Intake]:
        ahead = self.candidates.filter(~self._has(CHOSEN))
        return ahead.filter(position__lt=self.end.position) if self.end else ahead

    def _has(self, how: Q) -> Exists:
        return Exists(self.reviews.filter(how, episode=OuterRef("episode")))
