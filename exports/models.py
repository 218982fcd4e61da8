import uuid
from pathlib import Path

from django.conf import settings
from django.db import models

from accounts.models import Project
from episodes.models import Episode
from episodes.store import store
from inputs.locations import Location

ZIP = "dataset.zip"


class Export(models.Model):
    """A dataset of kept episodes, asked for by page or API, and made into a zip by a job."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        READY = "ready"
        FAILED = "failed"

    public_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="exports")
    # Empty until the job has chosen one, unless one was asked for.
    format = models.CharField(max_length=10, blank=True)
    filters = models.JSONField()
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    step = models.CharField(max_length=100, blank=True)
    episodes = models.PositiveIntegerField(default=0)
    size = models.BigIntegerField(null=True)
    notes = models.JSONField(default=list)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def folder(self) -> Path:
        """Where it is made."""
        return Path(settings.KEEPSET_HOME, "exports", self.public_id.hex)

    @property
    def shelf(self) -> Location:
        """Where it is kept. Without a bucket, that is its folder."""
        return store() / "exports" / self.public_id.hex

    @property
    def file(self) -> Location:
        # One that was made before a bucket was set is still in its folder.
        return (self.folder if (self.folder / ZIP).is_file() else self.shelf) / ZIP

    @property
    def is_unfinished(self) -> bool:
        return self.state in (self.State.WAITING, self.State.RUNNING)


class Packed(models.Model):
    """An episode in a finished export's zip."""

    # Only the episode is indexed, so that a search starts from the few that are not kept.
    export = models.ForeignKey(Export, models.CASCADE, related_name="packed", db_index=False)
    episode = models.ForeignKey(Episode, models.PROTECT, related_name="+", db_index=False)
    undecided = models.BooleanField()

    class Meta:
        indexes = [models.Index(fields=["episode", "undecided", "export"], name="packed_in")]


class Webhook(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="webhooks")
    public_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    url = models.TextField()
    # Signing needs the secret itself, so no digest will do.
    secret = models.CharField(max_length=100)


class WebhookEvent(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="webhook_events")
    public_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    # Names what happened, so that a sweep which finds it again sends nothing.
    key = models.CharField(max_length=100)
    type = models.CharField(max_length=30)
    body = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="announced_once")]


class WebhookMessage(models.Model):
    """One event on its way to one webhook. The API lists these as `deliveries`."""

    class State(models.TextChoices):
        WAITING = "waiting"
        DELIVERED = "delivered"
        FAILED = "failed"

    public_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="messages")
    event = models.ForeignKey(WebhookEvent, models.CASCADE, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    attempts = models.PositiveSmallIntegerField(default=0)
    outcome = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
