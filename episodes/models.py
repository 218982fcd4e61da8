from django.db import models

from accounts.models import Project
from episodes import formats
from records.models import Record


class Episode(models.Model):
    """An episode, referenced where it lies. Its name, root and files follow its footage."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="episodes")
    name = models.TextField()
    root = models.TextField()
    description = models.JSONField()
    # Each declared file with its frame or row range and its SHA-256, which is null if it is absent.
    files = models.JSONField()
    # The name and checksum of each camera and log, and the digest of that list. They recognise the
    # recording in other files. Both are empty until an import has read it.
    streams = models.JSONField(default=list)
    checksum = models.CharField(max_length=64, blank=True)
    # The digest of its cameras' checksums alone, which all its passes share. Empty if unknown.
    footage = models.CharField(max_length=64, blank=True, default="", db_default="")
    # Names the recording for good, by the files that it first came in. Copies share it.
    content = models.CharField(max_length=64)
    # Names the episode for good, by its recording, its instruction and its first name.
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
        indexes = [
            models.Index(fields=["project", "name"]),
            models.Index(fields=["content"]),
            models.Index(fields=["checksum"]),
            models.Index(fields=["footage"], name="by_footage"),
            models.Index(
                fields=["project"], condition=models.Q(replaced=True), name="episodes_replaced"
            ),
        ]

    @property
    def source(self) -> formats.Episode:
        return formats.Episode.model_validate({**self.description, "root": self.root})


class FormerPlace(models.Model):
    """Where an episode lay before an import found it elsewhere. An erasure looks there too."""

    episode = models.ForeignKey(Episode, models.CASCADE, related_name="former_places")
    name = models.TextField()
    root = models.TextField()
    files = models.JSONField()


class FileDigest(models.Model):
    """A file's SHA-256, good for as long as the file system reports the same file."""

    stamp = models.CharField(max_length=64, primary_key=True)
    sha256 = models.CharField(max_length=64)
