from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from accounts.models import Project
from batches.access import customers_project
from contests.models import Round


def rounds_of(project: Project) -> QuerySet[Round]:
    rounds = Round.objects.filter(rubric__project=project)
    return rounds.select_related("rubric__project").order_by("-pk")


def customers_round(request: HttpRequest, project_id: UUID, round_id: UUID) -> Round:
    return get_object_or_404(rounds_of(customers_project(request, project_id)), public_id=round_id)


def customers_contest(request: HttpRequest, project_id: UUID, contest_id: UUID) -> Round:
    """A round for a certificate. A qualifying round has no entries, and takes no orders."""
    rounds = rounds_of(customers_project(request, project_id)).filter(qualifying=False)
    return get_object_or_404(rounds, public_id=contest_id)
