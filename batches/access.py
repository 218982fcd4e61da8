"""Finding a project, a batch or an episode for one of its customers. Anyone else gets a 404."""

from uuid import UUID

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from accounts.models import Project, Role
from accounts.queries import access_project, user_of
from batches.models import Batch
from batches.queries import batches_of
from episodes.models import Episode


def customers_project(request: HttpRequest, project_id: UUID) -> Project:
    return access_project(user_of(request), project_id, Role.CUSTOMER)


def customers_batch(request: HttpRequest, project_id: UUID, batch_id: UUID) -> Batch:
    return get_object_or_404(batches_of(customers_project(request, project_id)), public_id=batch_id)


def customers_episode(request: HttpRequest, project_id: UUID, digest: str) -> Episode:
    return get_object_or_404(customers_project(request, project_id).episodes, digest=digest)
