import json
from base64 import b64decode
from typing import Any

from django.db import models

from accounts.models import Project
from records.merkle import HASH_BYTES


def statement_in(envelope: str) -> dict[str, Any]:
    statement: dict[str, Any] = json.loads(b64decode(json.loads(envelope)["payload"]))
    return statement


class Log(models.Model):
    """A project's log. Writers take turns by locking this row."""

    project = models.OneToOneField(Project, models.PROTECT, related_name="log")
    origin = models.CharField(max_length=100, unique=True)
    key_id = models.CharField(max_length=64)


class Rotation(models.Model):
    """A change of the installation's key. The latest names the key that a new log begins with."""

    key_id = models.CharField(max_length=64, unique=True)
    # A key change that is in no log, signed by both keys, for the logs that begin after it.
    envelope = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def statement(self) -> dict[str, Any]:
        return statement_in(self.envelope)


class Record(models.Model):
    """A signed entry in a project's log. Database triggers refuse any change to it."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="records", db_index=False)
    index = models.PositiveBigIntegerField()
    kind = models.CharField(max_length=40)
    created_at = models.DateTimeField()
    cited_indexes = models.JSONField(default=list)
    # The hashes of the complete subtrees that end at this leaf, smallest first. Every node of the
    # tree is in exactly one row, so the tree is as immutable as the records.
    subtrees = models.BinaryField()
    # In RFC 8785 form: these bytes are the leaf.
    envelope = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "index"], name="one_record_per_index")
        ]
        indexes = [models.Index(fields=["project", "kind"], name="records_by_kind")]

    @property
    def leaf_hash(self) -> bytes:
        return bytes(self.subtrees[:HASH_BYTES])

    @property
    def statement(self) -> dict[str, Any]:
        return statement_in(self.envelope)


class Text(models.Model):
    """Free text whose salted digest is in a record. Deleting the row erases it."""

    record = models.ForeignKey(Record, models.PROTECT, related_name="texts")
    salt = models.BinaryField()
    # UTF-8 bytes, because PostgreSQL's text type refuses NUL.
    content = models.BinaryField()


class Manifest(models.Model):
    """Finds the manifest record of a bundle by the digest of its contents."""

    record = models.OneToOneField(Record, models.PROTECT, related_name="+")
    digest = models.CharField(max_length=64, db_index=True)
