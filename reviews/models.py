from django.db import models

from accounts.models import Project
from episodes.models import Episode
from judgments.models import Judgment
from records.models import Record
from rubrics.models import RubricVersion


class Review(models.Model):
    """A need for the experts' word on an episode."""

    class Purpose(models.TextChoices):
        NO_PANEL = "no_panel", "no panel is seated"
        UNKNOWN_GATE = "unknown_gate", "a hard gate could not run"
        NO_CONSENSUS = "no_consensus", "the panel reached no consensus"
        RESERVED = "reserved", "a reason is reserved for experts"
        AUDIT = "audit", "drawn for a fresh audit"

    episode = models.ForeignKey(Episode, models.PROTECT, related_name="reviews")
    rubric = models.ForeignKey(RubricVersion, models.PROTECT, related_name="+")
    purpose = models.CharField(max_length=20, choices=Purpose)
    outcome = models.ForeignKey(Judgment, models.PROTECT, null=True, related_name="settles")
    withdrawn = models.BooleanField(default=False)
    # The task that the outcome makes owed, and its argument.
    then = models.CharField(max_length=100)
    subject = models.BigIntegerField()


class Pool(models.TextChoices):
    TRAINING = "training"
    RANKING = "ranking"
    SEALED = "sealed"
    RETIRED = "retired"


class Placement(models.Model):
    """A recording's pool, under every rubric and name. Its one move is from sealed to retired."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="placements")
    content = models.CharField(max_length=64)
    pool = models.CharField(max_length=10, choices=Pool)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "content"], name="one_pool_per_recording")
        ]


class Gold(models.Model):
    """A frozen reference judgment. A correction supersedes it."""

    episode = models.ForeignKey(Episode, models.PROTECT, related_name="gold")
    standard = models.CharField(max_length=64)
    judgment = models.OneToOneField(Judgment, models.PROTECT)
    placement = models.ForeignKey(Placement, models.PROTECT, related_name="gold")
    source = models.TextField()
    freeze = models.ForeignKey(Record, models.PROTECT, related_name="+")
    supersedes = models.OneToOneField("self", models.PROTECT, null=True, related_name="successor")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["episode", "standard"],
                condition=models.Q(supersedes=None),
                name="one_line_of_gold",
            )
        ]
