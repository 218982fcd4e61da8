from django import template
from django.urls import reverse

from accounts.models import Project
from checks.findings import Finding
from checks.tuning import size
from rubrics.retuning import in_words, just_beyond

register = template.Library()
register.filter(in_words)


@register.simple_tag
def tuning_url(project: Project, finding: Finding, threshold: float | None = None) -> str:
    """The page that offers to make this finding no flag, or if it is a note to silence it."""
    query: dict[str, str] = {"stream": finding.stream} if finding.stream else {}
    if finding.level == "note":
        query["choice"] = "silent"
    elif beyond := threshold or just_beyond(finding.check, size(finding)):
        query["threshold"] = f"{beyond:g}"
    return reverse("tune", args=[project.public_id, finding.check], query=query)
