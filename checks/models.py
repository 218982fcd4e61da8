from django.db import models
from django.utils.functional import cached_property

from checks.findings import Assessment
from episodes.models import Episode


class Measured(models.Model):
    """What decoding an episode showed, kept so that a new threshold needs no new decoding."""

    episode = models.OneToOneField(Episode, models.CASCADE, related_name="measured")
    # A digest of the checks' version and of the episode's description.
    basis = models.CharField(max_length=64)
    version = models.CharField(max_length=64)
    measurements = models.JSONField()
    assessment = models.JSONField()
    fingerprint = models.JSONField(null=True)
    # Whether the search for duplicates has included it.
    compared = models.BooleanField(default=False, db_index=True)
    duplicate_of = models.ForeignKey(Episode, models.PROTECT, null=True, related_name="+")

    @cached_property
    def parsed_assessment(self) -> Assessment:
        return Assessment.model_validate(self.assessment)
