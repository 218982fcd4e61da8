from functools import cached_property

from django.db import models

from contests.statistics.certificates import Certificate
from evaluators.models import EvaluatorVersion
from records.models import Record
from reviews.models import Gold, Pool
from rubrics.models import RubricVersion


class Round(models.Model):
    class State(models.TextChoices):
        RANKING = "ranking"
        SEALED = "sealed"
        CERTIFIED = "certified"
        NOBODY_QUALIFIED = "nobody_qualified"
        GOLD_SPENT = "gold_spent"

    rubric = models.ForeignKey(RubricVersion, models.PROTECT, related_name="rounds")
    # In pool scope, the digest of the one batch that the gold was drawn from.
    population = models.CharField(max_length=64, blank=True)
    classes = models.JSONField()
    state = models.CharField(max_length=20, choices=State, default=State.RANKING)
    record = models.OneToOneField(Record, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)


class RoundGold(models.Model):
    """Gold as it stood when a round froze it."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="gold")
    gold = models.ForeignKey(Gold, models.PROTECT, related_name="rounds")
    pool = models.CharField(max_length=10, choices=Pool)
    group = models.TextField()


class Candidate(models.Model):
    round = models.ForeignKey(Round, models.PROTECT, related_name="candidates")
    version = models.ForeignKey(EvaluatorVersion, models.PROTECT, related_name="entries")
    # Both come from ranking gold alone.
    scorecard = models.JSONField(null=True)
    failed_bars = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "version"], name="one_entry")]


class Panel(models.Model):
    round = models.OneToOneField(Round, models.PROTECT, related_name="panel")
    content = models.JSONField()

    @cached_property
    def certificate(self) -> Certificate:
        return Certificate.model_validate(self.content)


class Seat(models.Model):
    panel = models.ForeignKey(Panel, models.PROTECT, related_name="seats")
    version = models.ForeignKey(EvaluatorVersion, models.PROTECT, related_name="seats")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["panel", "version"], name="one_seat")]
