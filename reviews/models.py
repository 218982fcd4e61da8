from django.db import models

from accounts.models import Project, User
from episodes.models import Episode
from judgments.models import Assignment, Judgment
from records.models import Record
from rubrics.models import RubricVersion


class Agreement(models.TextChoices):
    """How sure the experts' word is."""

    SINGLE = "single", "labelled once"
    UNANIMOUS = "unanimous", "unanimous"
    MAJORITY = "majority", "two against one"
    SPLIT = "split", "split, so the gravest stands"


class Review(models.Model):
    """A need for the experts' word on an episode."""

    class Purpose(models.TextChoices):
        NO_PANEL = "no_panel", "no panel is seated"
        UNKNOWN_GATE = "unknown_gate", "a hard gate could not run"
        NO_CONSENSUS = "no_consensus", "the panel reached no consensus"
        RESERVED = "reserved", "a reason is reserved for experts"
        AUDIT = "audit", "drawn for a fresh audit"
        GOLD = "gold", "drawn for gold"
        RELEASE = "release", "drawn for a release"
        RECALL = "recall", "the panel's decision was recalled"
        CORRECTION = "correction", "its gold was wrong"

    episode = models.ForeignKey(Episode, models.PROTECT, related_name="reviews")
    rubric = models.ForeignKey(RubricVersion, models.PROTECT, related_name="+")
    purpose = models.CharField(max_length=20, choices=Purpose)
    outcome = models.ForeignKey(Judgment, models.PROTECT, null=True, related_name="settles")
    agreement = models.CharField(max_length=10, choices=Agreement, default=Agreement.SINGLE)
    # What its judges said, if there were several. It is derived, by `reviews.opinions`.
    opinions = models.TextField(blank=True, default="", db_default="")
    # The episode came by a random draw, so it is labelled as gold is, and may be held-out gold.
    random = models.BooleanField(default=False)
    withdrawn = models.BooleanField(default=False)
    # The task to queue once there is an outcome, and its argument.
    then = models.CharField(max_length=100)
    subject = models.BigIntegerField()

    class Meta:
        indexes = [
            # Or else SQLite may walk every open review to find one episode's.
            models.Index(fields=["episode", "outcome"], name="reviews_of_an_episode"),
            models.Index(
                fields=["rubric", "episode", "outcome"],
                condition=models.Q(outcome__isnull=False),
                name="reviews_settled",
            ),
            models.Index(
                fields=["outcome", "then", "subject"],
                condition=models.Q(purpose="no_panel", withdrawn=False),
                name="reviews_for_want_of_a_panel",
            ),
        ]


class Skip(models.Model):
    """An expert's pass on an episode. It is no judgment, and others are still asked."""

    class Cause(models.TextChoices):
        PLAYBACK = "playback", "it does not play"
        UNSURE = "unsure", "cannot tell"
        CONFLICT = "conflict", "has a stake in it"
        OTHER = "other", "another cause"

    review = models.ForeignKey(Review, models.PROTECT, related_name="skips")
    expert = models.ForeignKey(User, models.PROTECT, related_name="+")
    cause = models.CharField(max_length=10, choices=Cause)
    note = models.TextField(blank=True)
    # False once the episode has been put back in this expert's queue.
    active = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)


class LabelRow(models.Model):
    """The episode that a row of a label file meant when it was first imported."""

    episode = models.ForeignKey(Episode, models.CASCADE, related_name="+", db_index=False)
    # The episode's name and root then.
    name = models.TextField(db_index=True)
    root = models.TextField()
    # The digest of its verdict and reasons, and that of its times and notes if they are known.
    said = models.CharField(max_length=64)
    detail = models.CharField(max_length=64, blank=True)
    # The SHA-256 and name of the last file that had the row, and when that was imported.
    file = models.CharField(max_length=64)
    file_name = models.TextField()
    given_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["episode", "name", "said"], name="one_label_row")
        ]


class Pool(models.TextChoices):
    TRAINING = "training"
    RANKING = "ranking"
    SEALED = "sealed"
    RETIRED = "retired"


class Placement(models.Model):
    """A recording's pool, under every rubric and name.

    It moves from sealed to retired, or to training if someone who has seen advice corrects it.
    """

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
    agreement = models.CharField(max_length=10, choices=Agreement, default=Agreement.SINGLE)
    source = models.TextField()
    # If not, as with an escalation, a panel may qualify on it but never be certified on it.
    random = models.BooleanField(default=True)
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


class Qualification(models.Model):
    """One attempt by an expert to show that they apply the rubric. The latest stands."""

    class State(models.TextChoices):
        TRAINING = "training"
        PASSED = "passed"
        FAILED = "failed"
        WAIVED = "waived"

    project = models.ForeignKey(Project, models.PROTECT, related_name="qualifications")
    expert = models.ForeignKey(User, models.PROTECT, related_name="qualifications")
    rubric = models.ForeignKey(RubricVersion, models.PROTECT, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.TRAINING)
    score = models.FloatField(null=True)
    record = models.OneToOneField(Record, models.PROTECT, null=True, related_name="+")


class Trial(models.Model):
    """One episode of training gold in an attempt to qualify."""

    qualification = models.ForeignKey(Qualification, models.PROTECT, related_name="trials")
    gold = models.ForeignKey(Gold, models.PROTECT, related_name="trials")
    assignment = models.OneToOneField(Assignment, models.PROTECT, related_name="trial")
    practice = models.BooleanField()


class Exposure(models.Model):
    """Someone has been shown advice on an episode, and can no longer judge it blind."""

    person = models.ForeignKey(User, models.PROTECT, related_name="+")
    episode = models.ForeignKey(Episode, models.PROTECT, related_name="exposures")
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["episode", "person"], name="one_exposure")]
