from django.db import models

from accounts.models import Project
from episodes import formats
from records.models import Record


class Episode(models.Model):
    """An episode, referenced where it lies."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="episodes")
    name = models.TextField()
    root = models.TextField()
    description = models.JSONField()
    # Each declared file with its frame or row range and its SHA-256, which is null if it is absent.
    files = models.JSONField()
    # Names the recording alone. Copies share it, whatever they are called.
    content = models.CharField(max_length=64)
    # Names the recording with its name and instruction.
    digest = models.CharField(max_length=64)
    group = models.TextField(blank=True)
    # A later import found other content in its place, or none, so nobody can judge it any more.
    replaced = models.BooleanField(default=False)
    # The episode that a fix, or the customer's pipeline, made this one from.
    original = models.ForeignKey("self", models.PROTECT, null=True, related_name="reworks")
    # The record by which it was erased. It then counts as replaced, for good.
    erasure = models.ForeignKey(Record, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "digest"], name="one_episode_per_digest")
        ]
        indexes = [models.Index(fields=["project", "name"]), models.Index(fields=["content"])]

    @property
    def source(self) -> formats.Episode:
        return formats.Episode.model_validate({**self.description, "root": self.root})


class FormerPlace(models.Model):
    """Where an episode lay before an import found it elsewhere. An erasure looks there too."""

    episode = models.ForeignKey(Episode, models.CASCADE, related_name="former_places")
    root = models.TextField()
    files = models.JSONField()


class FileDigest(models.Model):
    """A file's SHA-256, good for as long as the file system reports the same file."""

    stamp = models.CharField(max_length=64, primary_key=True)
    sha256 = models.CharField(max_length=64)
