from django.db import models

from accounts.models import Project, User
from reviews.models import Gold

# The kind of a version that its builder runs. Its code digest is the builder's claim.
BUILDER_RUN = "builder-run"


class EvaluatorVersion(models.Model):
    """Exact code, settings and weights, named by their digest. It never changes."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="versions")
    builder = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64)
    kind = models.CharField(max_length=30)
    code = models.CharField(max_length=64)
    settings = models.JSONField()
    weights = models.JSONField()
    # For a builder-run version, the checks whose measurements it reads. Empty if it reads none.
    checks = models.CharField(max_length=64, blank=True)
    fitted_on = models.ManyToManyField(Gold, related_name="versions")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "digest"], name="one_version_per_digest")
        ]

    @property
    def builder_run(self) -> bool:
        return self.kind == BUILDER_RUN
