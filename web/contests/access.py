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


def customers_contest(request: HttpRequest, project_id: UUID, contest_id: UUID) -> Round:
    rounds = rounds_of(customers_project(request, project_id))
    return get_object_or_404(rounds, public_id=contest_id)
