import uuid

from django.db import models
from django.utils import timezone

from accounts.models import Project
from episodes.models import Episode
from rubrics.answers import Answer
from rubrics.models import RubricVersion


class Source(models.TextChoices):
    EXPERT = "expert"
    EVALUATOR = "evaluator"
    IMPORT = "import"
    # An expert who is still qualifying. Their answers decide nothing.
    TRAINEE = "trainee"
    # A customer's ruling on one episode, or on many at once. Neither is blind, so neither is gold.
    OVERRULE = "overrule"
    BULK = "bulk"


RULINGS = (Source.OVERRULE, Source.BULK)
# Added to a priority, which is otherwise far smaller, to put a whole batch first.
URGENT = 1_000_000

# Errors that say nothing of the judge: we could not show the episode.
SOURCE_CHANGED, UNPLAYABLE = OUR_FAULTS = ("source_changed", "unplayable")
# An upgrade came between the question and the answer.
VERSION_CHANGED = "version_changed"
# Errors given for a judge who never answered.
DEADLINE, SILENT = NO_ANSWER = ("deadline", "silent")


class Assignment(models.Model):
    """One episode, waiting for one judge."""

    class State(models.TextChoices):
        # Drawn ahead, to go out beside a live assignment one day.
        SPARE = "spare"
        OPEN = "open"
        # Offered to nobody while its batch is paused.
        PAUSED = "paused"
        # Its judge has answered, and can still take that back.
        HELD = "held"
        ANSWERED = "answered"
        WITHDRAWN = "withdrawn"
        # Another assignment has taken its place in the queue. Its expert may still answer it.
        LAPSED = "lapsed"

    public_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    episode = models.ForeignKey(Episode, models.PROTECT, related_name="assignments")
    rubric = models.ForeignKey(RubricVersion, models.PROTECT, related_name="+")
    source = models.CharField(max_length=10, choices=Source)
    # An evaluator version's digest, or the public id of the expert who leased it.
    judge = models.CharField(max_length=64, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    position = models.CharField(max_length=64)
    # Higher goes first, ahead of the position.
    priority = models.IntegerField(default=0)
    leased_at = models.DateTimeField(null=True)
    leased_until = models.DateTimeField(null=True)
    deadline = models.DateTimeField(null=True)
    held_answer = models.JSONField(null=True)
    held_seconds = models.FloatField(null=True)
    held_until = models.DateTimeField(null=True)
    # The id that the expert's page gave to the held answer, and every such id that has had its
    # turn. A request that comes twice, or after its take-back, is known by these.
    submission = models.CharField(max_length=40, null=True)  # noqa: DJ001
    submissions = models.JSONField(null=True)
    # From when a builder may lease it. Null while its footage is being made ready.
    offered_at = models.DateTimeField(null=True, default=timezone.now)

    # Private: the task that an answer enqueues, and its argument. These tell why it was made.
    then = models.CharField(max_length=100)
    subject = models.BigIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["then", "subject", "state"]),
            models.Index(
                fields=["then", "subject", "judge", "state", "episode"], name="judges_asked"
            ),
            # A queue is counted in the order in which its episodes lie.
            models.Index(
                fields=["source", "state", "episode", "subject", "rubric"], name="queue_counted"
            ),
            models.Index(fields=["source", "state", "-priority", "position"]),
            models.Index(fields=["judge", "state"]),
            models.Index(fields=["state", "deadline"]),
            # Or else SQLite walks a whole batch's advice to find one episode's later tries.
            models.Index(fields=["episode", "then", "subject", "judge", "state"]),
        ]


UNANSWERED = (
    Assignment.State.OPEN,
    Assignment.State.PAUSED,
    Assignment.State.WITHDRAWN,
    Assignment.State.LAPSED,
)


class Tab(models.Model):
    """One open page of an expert's. Their leases last while any of their pages is open."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    judge = models.CharField(max_length=64)
    key = models.CharField(max_length=40)
    until = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["judge", "project", "key"], name="one_tab")]


class Pulse(models.Model):
    """One row: when deadlines were last looked at. A long gap means that the server was down."""

    at = models.DateTimeField()
    # When the last such gap ended.
    resumed_at = models.DateTimeField(null=True)


class Judgment(models.Model):
    """One judge's answer, or the named reason why none came. It is never edited."""

    episode = models.ForeignKey(Episode, models.PROTECT, related_name="judgments")
    rubric = models.ForeignKey(RubricVersion, models.PROTECT, related_name="+")
    assignment = models.OneToOneField(Assignment, models.PROTECT, null=True)
    source = models.CharField(max_length=10, choices=Source)
    # An evaluator version's digest, an expert's public id, or a label file's SHA-256.
    judge = models.CharField(max_length=64)
    verdict = models.CharField(max_length=10)
    content = models.JSONField()
    error = models.CharField(max_length=40, blank=True)
    seconds = models.FloatField(null=True)
    # What the evaluator says that it spent.
    cost_usd = models.FloatField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    # The content that `answer` last read, and what it made of it.
    _parsed: tuple[object, Answer] | None = None

    class Meta:
        indexes = [
            models.Index(fields=["judge", "created_at"]),
            models.Index(fields=["rubric", "source"], name="judgments_by_source"),
            # Experts' judgments lie far apart, among many more of evaluators.
            models.Index(
                fields=["rubric", "source", "episode", "judge", "seconds", "assignment"],
                condition=models.Q(source=Source.EXPERT),
                name="judgments_of_experts",
            ),
            models.Index(
                fields=["judge", "error", "assignment"],
                condition=models.Q(error__gt=""),
                name="judgments_failed",
            ),
        ]

    @property
    def answer(self) -> Answer:
        if self._parsed is None or self._parsed[0] is not self.content:
            self._parsed = self.content, Answer.model_validate(self.content)
        return self._parsed[1]
