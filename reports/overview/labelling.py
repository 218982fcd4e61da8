"""Which labels could still become a batch's held-out gold. It follows `batches.gold`, unwritten."""

from functools import cached_property

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from accounts.models import User
from batches.gold import drawable
from batches.models import FOR_EXPERTS, Batch, Intake
from judgments.models import Judgment, Source
from reviews.models import Exposure, Review, Skip


class Prospects:
    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self._reviews = Review.objects.filter(
            rubric__project=batch.rubric.project_id,
            rubric__standard=batch.rubric.standard,
            withdrawn=False,
        )

    @cached_property
    def wall(self) -> str | None:
        """Where the random order ends for good: passing over that episode would bias a sample."""
        stops = Q(purpose=Review.Purpose.RECALL)
        if self.batch.rubric.rubric.gold.scope == "groups":
            stops |= Q(purpose=Review.Purpose.NO_PANEL, random=False)
        stopped = Q(episode__in=self._reviews.filter(stops).values("episode"))
        recalled = self.batch.rubric.intakes.filter(FOR_EXPERTS, sent_for=Review.Purpose.RECALL)
        walls = Intake.objects.filter(stopped).values("pk").union(recalled.values("pk"))
        # Found first, so that the batch's other episodes are not looked up.
        ahead = drawable(self.batch).filter(pk__in=walls)
        return min(ahead.values_list("position", flat=True), default=None)

    @cached_property
    def finished(self) -> int:
        """How many labels freezing would add now, but for those made after seeing advice."""
        prefix = self._ahead.filter(self._settled)
        if self._next:
            prefix = prefix.filter(position__lt=self._next.position)
        swayed = Judgment.objects.filter(
            episode__in=prefix.values("episode"),
            source=Source.EXPERT,
            episode__exposures__at__lte=F("created_at"),
        ).values_list("episode", "judge", "episode__exposures__person__public_id")
        return prefix.count() - len({one for one, judge, seer in swayed if judge == str(seer)})

    @property
    def needs_a_draw(self) -> bool:
        """Whether experts' ordinary work would never reach the episode that comes next."""
        if self._next is None or self._next.drawn:
            return False
        waiting = self._reviews.filter(episode=self._next.episode_id, outcome=None, random=True)
        return not waiting.exists()

    def has_room(self, labels: int, *, by: User | None = None) -> bool:
        """Whether this many more can be had, by someone new or by this person."""
        unlabelled = self._unlabelled
        if by:
            seen = Exposure.objects.filter(person=by, episode=OuterRef("episode"))
            unlabelled = unlabelled.filter(~Exists(seen))
        return unlabelled.values("pk")[:labels].count() == labels

    @cached_property
    def _next(self) -> Intake | None:
        return self._unlabelled.order_by("position").first()

    @property
    def _unlabelled(self) -> QuerySet[Intake]:
        unplayable = self._has(skips__standing=True, skips__cause=Skip.Cause.PLAYBACK)
        return self._ahead.filter(~self._settled, ~unplayable)

    @property
    def _ahead(self) -> QuerySet[Intake]:
        chosen = self._has(purpose=Review.Purpose.NO_PANEL, random=False)
        ahead = drawable(self.batch).filter(~chosen)
        return ahead if self.wall is None else ahead.filter(position__lt=self.wall)

    @property
    def _settled(self) -> Exists:
        return self._has(random=True, outcome__isnull=False)

    def _has(self, **how: object) -> Exists:
        return Exists(self._reviews.filter(episode=OuterRef("episode"), **how))
