import uuid

from django.db import models

from accounts.models import Project, User
from batches.states import State
from contests.models import Panel
from episodes.models import Episode
from evaluators.models import EvaluatorVersion
from judgments.models import Judgment
from records.models import Record
from reviews.models import Review
from rubrics.models import RubricVersion

# The intakes that go to experts whatever a panel says. Only this very form finds their index.
FOR_EXPERTS = models.Q(drawn=True) | ~models.Q(sent_for="")
# Among summaries.
UNPROVED = models.Q(decided_by="panel", proof="")
# In a summary's `decided_by`: people's labels, from the queue or from a file. A ruling is none.
JUDGED_BY = ("expert", "import")


class Batch(models.Model):
    class WhenSilent(models.TextChoices):
        DEADLINE = "deadline", "wait for each vote's deadline"
        HOLD = "hold", "hold the batch until the seat is back"
        EXPERTS = "experts", "go on without it, sending experts what lacks a quorum"

    class State(models.TextChoices):
        RUNNING = "running"
        PAUSED = "paused"
        # As paused, but nobody waits for it any more.
        CANCELLED = "cancelled"

    public_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    rubric = models.ForeignKey(RubricVersion, models.PROTECT, related_name="batches")
    name = models.TextField()
    # The digest of its episodes, by which a certificate of pool scope names what it covers.
    population = models.CharField(max_length=64)
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    # The first episodes of its order get no advice, so that they can be held-out gold.
    blind = models.PositiveIntegerField(default=0)
    urgent = models.BooleanField(default=False)
    worst_first = models.BooleanField(default=False)
    when_silent = models.CharField(max_length=10, choices=WhenSilent, default=WhenSilent.DEADLINE)
    # The level to which fresh audits watch its episodes' clocks.
    fresh_level = models.FloatField(default=0)
    # It is a delivery of its own. That is chosen at intake, before any audit is known.
    released_alone = models.BooleanField(default=False)
    # It came with enough labels to try for a certificate, so no other panel is asked meanwhile.
    awaits_round = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)


class BatchHabits(models.Model):
    """What nearly all of a batch's episodes share. It is derived, by `batches.habits`."""

    batch = models.OneToOneField(Batch, models.CASCADE, primary_key=True, related_name="habits")
    found = models.JSONField()
    # Its measured episodes, and how many of them were looked at.
    measured = models.PositiveIntegerField()
    sampled = models.PositiveIntegerField()


class Shortlist(models.Model):
    """The built-in evaluators from which a project's panels are chosen."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="shortlist")
    # Each one's name and settings. Null for those that enter unasked.
    evaluators = models.JSONField(null=True)
    changed_at = models.DateTimeField(null=True)
    # Sealed gold is saved for a contest, so no round opens it unasked.
    saves_sealed = models.BooleanField(default=False)
    # Their calls in qualifying rounds go through batch APIs.
    deferred = models.BooleanField(default=False, db_default=False)
    # Why some of them did not enter the last round.
    unfitted = models.JSONField(default=list)
    # The digest of what was so when a round was last considered.
    considered = models.CharField(max_length=64, blank=True)


class Delivery(models.Model):
    """Episodes that are handed over together, and that one release bounds."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="deliveries")
    # Of its episodes' sorted digests.
    digest = models.CharField(max_length=64)
    size = models.PositiveIntegerField()
    # Experts are asked about every automatic decision whose clock is at or below it.
    level = models.FloatField()
    # The signed release.
    record = models.OneToOneField(Record, models.PROTECT, null=True, related_name="+")


class Proof(models.TextChoices):
    """What bounds a panel's decision. One with neither is unproved."""

    CERTIFICATE = "certificate"
    RELEASE = "release"


class Intake(models.Model):
    """One episode on its way to a decision under one rubric version.

    `state` says where it is. The other columns are facts that routing reads, and only
    `batches.transitions` writes any of them.
    """

    class Gates(models.TextChoices):
        UNMEASURED = "unmeasured"
        PASSED = "passed"
        FAILED = "failed"
        UNKNOWN = "unknown"

    batch = models.ForeignKey(Batch, models.PROTECT, related_name="intakes")
    episode = models.ForeignKey(Episode, models.PROTECT, related_name="intakes")
    rubric = models.ForeignKey(RubricVersion, models.PROTECT, related_name="intakes")
    state = models.CharField(max_length=10, choices=State, default=State.UNMEASURED)
    position = models.CharField(max_length=64)
    # Secret. It is audited if this is at or below its batch's `fresh_level`.
    clock = models.FloatField(default=0)
    audited = models.BooleanField()
    # Drawn for gold: it goes to experts, whatever a panel has said.
    drawn = models.BooleanField(default=False)
    # Why it must go to experts, whatever a panel has said: a release, or a recall.
    sent_for = models.CharField(max_length=20, choices=Review.Purpose, blank=True)
    gates = models.CharField(max_length=10, choices=Gates, default=Gates.UNMEASURED)
    panel = models.ForeignKey(Panel, models.PROTECT, null=True, related_name="intakes")
    # Whether that panel's certificate covers it.
    certified = models.BooleanField(default=False)
    # What the votes decided when they came in, or would have but for an audit. Empty if nothing.
    panel_verdict = models.CharField(max_length=10, null=True)  # noqa: DJ001
    delivery = models.ForeignKey(Delivery, models.PROTECT, null=True, related_name="intakes")
    # The level at which its release found that it no longer rested on the panel's word.
    left_at = models.FloatField(null=True)
    decision = models.OneToOneField("Decision", models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["episode", "rubric"], name="one_intake")]
        indexes = [
            models.Index(fields=["batch", "position"]),
            models.Index(fields=["batch", "delivery"], name="intakes_by_delivery"),
            models.Index(fields=["batch", "episode", "gates"], name="intakes_counted"),
            models.Index(
                fields=["batch", "certified", "panel"],
                condition=models.Q(certified=True),
                name="intakes_certified",
            ),
            models.Index(
                fields=["rubric"],
                condition=FOR_EXPERTS,
                name="intakes_for_experts",
            ),
        ]


class Decision(models.Model):
    """An episode's outcome. A later one supersedes it; it is never edited."""

    class By(models.TextChoices):
        GATE = "gate"
        PANEL = "panel"
        EXPERT = "expert"
        IMPORT = "import"

    intake = models.ForeignKey(Intake, models.PROTECT, related_name="decisions")
    verdict = models.CharField(max_length=10)
    decided_by = models.CharField(max_length=10, choices=By)
    reasons = models.JSONField()
    tags = models.JSONField()
    # The person's judgment that it follows, unless a gate or a panel decided.
    judgment = models.ForeignKey(Judgment, models.PROTECT, null=True, related_name="+")
    record = models.OneToOneField(Record, models.PROTECT, related_name="decision")
    # The record that took it back, if it was withdrawn before another could be made.
    recall = models.OneToOneField(Record, models.PROTECT, null=True, related_name="recalled")
    supersedes = models.OneToOneField("self", models.PROTECT, null=True, related_name="successor")
    # The decision that it only signs again, since the episode has another name or other files.
    restates = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["intake"], condition=models.Q(supersedes=None), name="one_first_decision"
            )
        ]


class IntakeSummary(models.Model):
    """How one intake stands, in a row narrow enough to count and filter a hundred thousand of.

    All of it is derived, by `batches.summaries`, in the transaction that changes the intake.
    A migration that makes SQLite rebuild its table must make the totals' triggers again.
    """

    PENDING = "pending"
    # In `decided_by`, for a ruling.
    CUSTOMER = "customer"

    intake = models.OneToOneField(Intake, models.CASCADE, primary_key=True, related_name="summary")
    project = models.ForeignKey(Project, models.CASCADE, related_name="summaries")
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="summaries")
    # Whether its intake is neither shelved nor replaced.
    current = models.BooleanField(default=True)
    name = models.TextField()
    task = models.TextField(blank=True)
    rig = models.TextField(blank=True)
    operator = models.TextField(blank=True)
    session = models.TextField(blank=True)
    pipeline = models.TextField(blank=True)
    # Whether the dataset itself calls it a success. Null if it does not say.
    claimed = models.BooleanField(null=True)

    # Null until it is measured.
    badness = models.FloatField(null=True)
    # The checks that flag it, written as `|one|two|`. Null until they are known.
    flags = models.TextField(null=True)  # noqa: DJ001
    duration_s = models.FloatField(default=0)
    # Its captions, or one.
    segments = models.PositiveIntegerField(default=1)

    verdict = models.CharField(max_length=10, default=PENDING)
    decided_by = models.CharField(max_length=10, blank=True)
    decided_at = models.DateTimeField(null=True)
    proof = models.CharField(max_length=12, choices=Proof, blank=True)
    # The next three are lists written as `|one|two|`, or empty.
    reasons = models.TextField(blank=True)
    # The reasons that its flags suggest, decided or not.
    flagged = models.TextField(blank=True)
    tags = models.TextField(blank=True)
    # Of its gravest failure.
    severity = models.CharField(max_length=10, blank=True)
    # The first stage at which a dropped episode failed, and how much of it that spoils.
    stage = models.CharField(max_length=20, blank=True)
    lost_s = models.FloatField(default=0)
    lost_segments = models.PositiveIntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(fields=["batch"], condition=models.Q(current=False), name="lines_gone"),
            models.Index(fields=["project", "decided_by", "decided_at"], name="lines_by_decider"),
            models.Index(fields=["project", "batch", "verdict"], name="summaries_by_verdict"),
            models.Index(
                fields=["project", "verdict", "name"],
                condition=models.Q(verdict="rework"),
                name="summaries_to_rework",
            ),
        ]


class Total(models.Model):
    """Current summaries of one kind, added up, or one change to them. See `batches.stored_totals`.

    It is derived, by triggers on the summaries. A column that its cut does not tell apart is null.
    """

    # Unconstrained, so that a trigger locks no other row, and a deleted batch's totals cancel out.
    project = models.ForeignKey(
        Project, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False
    )
    batch = models.ForeignKey(
        Batch, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False
    )
    cut = models.TextField()
    # Null for a change.
    key = models.TextField(null=True)  # noqa: DJ001

    task = models.TextField(null=True)  # noqa: DJ001
    rig = models.TextField(null=True)  # noqa: DJ001
    operator = models.TextField(null=True)  # noqa: DJ001
    session = models.TextField(null=True)  # noqa: DJ001
    pipeline = models.TextField(null=True)  # noqa: DJ001
    flags = models.TextField(null=True)  # noqa: DJ001
    flagged = models.TextField(null=True)  # noqa: DJ001
    verdict = models.TextField(null=True)  # noqa: DJ001
    decided_by = models.TextField(null=True)  # noqa: DJ001
    proof = models.TextField(null=True)  # noqa: DJ001
    reasons = models.TextField(null=True)  # noqa: DJ001
    tags = models.TextField(null=True)  # noqa: DJ001
    severity = models.TextField(null=True)  # noqa: DJ001
    stage = models.TextField(null=True)  # noqa: DJ001
    claimed = models.BooleanField(null=True)
    badness = models.FloatField(null=True)

    # Negative in a change that takes a summary away.
    episodes = models.BigIntegerField()
    duration_s = models.FloatField()
    segments = models.BigIntegerField()
    lost_s = models.FloatField()
    lost_segments = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["cut", "project", "id"], name="totals_by_cut")]
        constraints = [
            models.UniqueConstraint(
                fields=["key"], condition=models.Q(key__isnull=False), name="one_total"
            )
        ]


class AdviceSummary(models.Model):
    """One answer of an adviser, as it is counted and ranked. It is derived."""

    # In `verdict`.
    ERROR = "error"

    judgment = models.OneToOneField(
        Judgment, models.CASCADE, primary_key=True, related_name="advice_summary"
    )
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="advice", db_index=False)
    version = models.ForeignKey(EvaluatorVersion, models.CASCADE, related_name="+", db_index=False)
    episode = models.ForeignKey(Episode, models.CASCADE, related_name="+", db_index=False)
    # False once a later try has ended.
    latest = models.BooleanField(default=True)
    verdict = models.CharField(max_length=10)
    error = models.CharField(max_length=40, blank=True)
    cost_usd = models.FloatField(null=True)
    sort_key = models.BinaryField()
    captions = models.PositiveIntegerField()
    flagged = models.PositiveIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["batch", "judgment"], name="advice_newest"),
            models.Index(fields=["episode", "batch", "version"], name="advice_tries"),
            models.Index(
                fields=[
                    "batch",
                    "version",
                    "sort_key",
                    "latest",
                    "episode",
                    "verdict",
                    "captions",
                    "flagged",
                    "judgment",
                ],
                name="advice_ranked",
            ),
            models.Index(
                fields=["batch", "version", "verdict", "error", "latest", "episode", "cost_usd"],
                name="advice_counted",
            ),
        ]


class AdviceReading(models.Model):
    """Someone has an exposure for all the advice that one version had given on a batch."""

    person = models.ForeignKey(User, models.CASCADE, related_name="+")
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="+", db_index=False)
    version = models.ForeignKey(EvaluatorVersion, models.CASCADE, related_name="+")
    # The digest of what there was to read.
    extent = models.CharField(max_length=64)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["batch", "version", "person"], name="one_reading")
        ]


class Repair(models.Model):
    """Fixes that a customer has confirmed for one episode, and what came of them."""

    class State(models.TextChoices):
        CONFIRMED = "confirmed"
        # Imported, and waiting for others to share a batch with.
        WRITTEN = "written"
        SUBMITTED = "submitted"
        FAILED = "failed"

    UNDER_WAY = (State.CONFIRMED, State.WRITTEN)

    public_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    project = models.ForeignKey(Project, models.PROTECT, related_name="repairs")
    intake = models.ForeignKey(Intake, models.PROTECT, related_name="repairs")
    # Empty for whatever is proposed, until the job has worked that out.
    fixes = models.JSONField(default=list)
    confirmed_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.CONFIRMED)
    error = models.TextField(blank=True)
    results = models.ManyToManyField(Episode, related_name="made_by")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["project", "state"])]


class Rejudging(models.Model):
    """A batch that is to be submitted under another rubric version."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="+")
    rubric = models.ForeignKey(RubricVersion, models.CASCADE, related_name="+")
    asked_by = models.ForeignKey(User, models.PROTECT, related_name="+")
