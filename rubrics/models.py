from functools import cached_property

from django.db import models

from accounts.models import Project
from records.models import Record
from rubrics.schema import Rubric

_parsed: dict[str, Rubric] = {}


class RubricVersion(models.Model):
    """A published rubric. Its content never changes."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="rubrics")
    number = models.PositiveIntegerField()
    content = models.JSONField()
    digest = models.CharField(max_length=64)
    # Judgments and gold hold among the versions that share it. See `rubrics.standards`.
    standard = models.CharField(max_length=64)
    # Panels and contests hold among the versions that share it.
    terms = models.CharField(max_length=64)
    # The version that it only words better, and whose standard and terms it therefore has.
    clarifies = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    # Nobody wrote it: it is the default, with the critical reasons that a label file names.
    inferred = models.BooleanField(default=False)
    chosen_at = models.DateTimeField(auto_now=True)
    record = models.OneToOneField(Record, models.PROTECT, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="one_rubric_per_number"),
            models.UniqueConstraint(
                fields=["project", "digest"],
                condition=models.Q(clarifies=None),
                name="one_rubric_per_digest",
            ),
        ]

    @cached_property
    def definition(self) -> Rubric:
        """Its content, parsed. Every task loads the row afresh, so this is cached by digest."""
        if self.digest not in _parsed:
            _parsed[self.digest] = Rubric.model_validate(self.content)
        return _parsed[self.digest]
