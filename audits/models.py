from django.db import models

from batches.models import Intake
from contests.models import Panel


class Audit(models.Model):
    """A finished fresh audit: the experts' word beside what automation said, or would have."""

    intake = models.OneToOneField(Intake, models.PROTECT, related_name="audit")
    panel = models.ForeignKey(Panel, models.PROTECT, null=True, related_name="audits")
    verdict = models.CharField(max_length=10)
    classes = models.JSONField()
    failed_gates = models.BooleanField()
    consensus = models.CharField(max_length=10, blank=True)
    # Each seat's verdict, by its version's digest.
    votes = models.JSONField()
