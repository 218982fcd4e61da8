"""One account for each role, and something for each to do."""

from datetime import timedelta
from urllib.parse import urlencode

from django.urls import reverse
from django.utils import timezone

from accounts.actions import OWNER, ensure_user, grant, make_login_link
from accounts.models import Project, Role
from batches.automation import gold_of
from batches.queries import batches_of
from contests.actions import open_contest
from reviews.qualifying import waive

CONTEST = "Beat the forest"


def welcome(project: Project) -> dict[str, str]:
    """By role, the path of a link that logs in once."""
    owner, expert, builder = map(ensure_user, (OWNER, "demo-expert", "demo-builder"))
    grant(builder, [Role.BUILDER], project=project)
    grant(expert, [Role.EXPERT], project=project)
    if not project.qualifications.filter(expert=expert).exists():
        waive(expert, project, actor=owner)
    # Experts labelled nearly all of the first day, so that has the most gold to be ranked on.
    batch = batches_of(project).earliest("pk")
    if not project.rubrics.filter(rounds__name=CONTEST).exists():
        open_contest(
            gold_of(batch),
            rubric=batch.rubric,
            population=batch.population,
            name=CONTEST,
            closes_at=timezone.now() + timedelta(days=30),
        )
    landings = {
        Role.CUSTOMER: (owner, reverse("project", args=[project.public_id])),
        Role.EXPERT: (expert, reverse("queue", args=[project.public_id])),
        Role.BUILDER: (builder, reverse("home")),
    }
    return {
        role: f"{make_login_link(person)}?{urlencode({'next': page}, safe='/')}"
        for role, (person, page) in landings.items()
    }
