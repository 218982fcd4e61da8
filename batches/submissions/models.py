import uuid

from django.db import models

from accounts.models import Project, User
from batches.models import Batch
from episodes.models import Episode


class Submission(models.Model):
    class State(models.TextChoices):
        IMPORTING = "importing"
        # Imported, and waiting for a person to confirm it.
        READY = "ready"
        DRAFTING = "drafting"
        STARTING = "starting"
        SUBMITTED = "submitted"
        FAILED = "failed"

    class Origin(models.TextChoices):
        UPLOAD = "upload"
        # A folder or bucket, which must still be allowed when it is read.
        PLACE = "place"
        # Named on the command line, whose user can read the server's files anyway.
        OPERATOR = "operator"

    BUSY = (State.IMPORTING, State.DRAFTING, State.STARTING)

    public_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="submissions")
    made_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.TextField()
    origin = models.CharField(max_length=10, choices=Origin)
    # A path, or an s3:// or hf:// address.
    source = models.TextField()
    # Where its uploaded label file is kept, if it has one.
    labels = models.TextField(blank=True)
    # That file names the episodes as they are now, whatever those names meant before.
    current_names = models.BooleanField(default=False)
    # The dataset's own outcome flags are its labels.
    outcome_labels = models.BooleanField(default=False)
    # Its batch is to be a delivery of its own.
    release_alone = models.BooleanField(default=False)
    # A `folders.Reading`, if a person has said how folders of videos are to be read.
    videos = models.CharField(max_length=10, blank=True, default="")
    confirmed = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=State, default=State.IMPORTING)
    imported = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    # Why it failed; or, while it is ready, why there is no draft.
    error = models.TextField(blank=True)
    # A `reading.Found`.
    found = models.JSONField(default=dict)
    # The ids of its episodes, in the dataset's order.
    episodes = models.JSONField(default=list)
    # The `moves.States` that its import replaced, kept until it is confirmed or discarded.
    overwritten = models.JSONField(default=dict)
    # The name of one good episode.
    reference = models.TextField(blank=True)
    # A rubric's content, as a model drafted it from the version with the digest `drafted_from`.
    draft = models.JSONField(null=True)
    drafted_from = models.CharField(max_length=64, blank=True)
    batch = models.ForeignKey(Batch, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def is_busy(self) -> bool:
        return self.state in self.BUSY

    @property
    def has_labels(self) -> bool:
        return bool(self.labels) or self.outcome_labels

    def load_episodes(self, part: slice = slice(None)) -> list[Episode]:
        ids = self.episodes[part]
        known = self.project.episodes.in_bulk(ids)
        return [known[pk] for pk in ids if pk in known]
