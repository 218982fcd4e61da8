from django.db import models

from accounts.models import User
from batches.models import Batch
from rubrics.models import RubricVersion


class Rejudging(models.Model):
    """A batch that is owed a submission under another rubric version."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="+")
    rubric = models.ForeignKey(RubricVersion, models.CASCADE, related_name="+")
    asked_by = models.ForeignKey(User, models.PROTECT, related_name="+")
