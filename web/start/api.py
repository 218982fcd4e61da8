"""Submitting a batch by API, and following it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal
from uuid import UUID

from django.conf import settings
from django.urls import include, path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import Project
from accounts.queries import user_of
from accounts.rest import Errors, Invalid, form_of, route
from batches.access import customers_project
from batches.queries import batches_of
from batches.submissions import actions, queries
from episodes.formats import folders
from inputs.errors import BadInput, Conflict
from web.start.status import BatchStatus, SubmissionStatus, batch_statuses, status_of

TAG = "Batches"
MOST_LISTED = 100


class SubmissionTerms(BaseModel, extra="forbid"):
    name: str = Field("", description="The batch's. By default, the dataset's own.")
    reference: str = Field("", description="One good episode, which is kept for training.")
    confirm: bool = Field(True, description="If false, it stops at `ready` until confirmed.")
    release_alone: bool = Field(False, description="Bound the batch by a release of its own.")
    videos: Literal["", "cameras", "takes"] = Field("", description=folders.HELP)
    outcome_labels: bool = Field(False, description="Take the dataset's success flags as labels.")


class PlaceOrder(SubmissionTerms):
    place: str = Field(description="An allowed folder, or `s3://` or `hf://` address.")


class UploadOrder(PlaceOrder):
    current_names: bool = Field(
        False, description="`labels` names the episodes as they are now, whatever they were before."
    )


class Confirmation(BaseModel, extra="forbid"):
    reference: str | None = Field(None, description="By default, the one given before.")


class BatchList(BaseModel):
    batches: list[BatchStatus]


class SubmissionList(BaseModel):
    submissions: list[SubmissionStatus]


class Discarded(BaseModel):
    id: UUID


def _upload_schema() -> dict[str, Any]:
    schema, file = UploadOrder.model_json_schema(), {"type": "string", "format": "binary"}
    schema["properties"] |= {"files": {"type": "array", "items": file}, "labels": file}
    return {"multipart/form-data": schema | {"required": []}}


@route("POST", tag=TAG)
def submit_place(request: Request, project_id: UUID, body: PlaceOrder) -> SubmissionStatus:
    """Submit a dataset that lies in an allowed folder or bucket, or on the Hub."""
    return _submit(request, customers_project(request, project_id), body)


@extend_schema(
    operation_id="submit_upload",
    tags=[TAG],
    request=_upload_schema(),
    responses={200: SubmissionStatus, "4XX": Errors},
)
@api_view(["POST"])
@parser_classes([MultiPartParser])
def submit_upload(request: Request, project_id: UUID) -> Response:
    """Submit `files` (an archive, or up to 100 recordings) or a `place`, with any `labels`."""
    project = customers_project(request, project_id)
    most = settings.DATA_UPLOAD_MAX_NUMBER_FILES
    limits = f"A form holds at most {most} files and 2.5 MB of text. Send an archive."
    order = form_of(request, UploadOrder, too_much=("files", limits), place="")
    labels = next(iter(request.FILES.getlist("labels")), None)
    status = _submit(request, project, order, files=request.FILES.getlist("files"), labels=labels)
    return Response(status.model_dump(mode="json"))


@route("GET", tag=TAG)
def get_submission(request: Request, submission_id: UUID) -> SubmissionStatus:
    """How far a submission has come, and then its batch."""
    return status_of(queries.access_submission(user_of(request), submission_id))


@route("POST", tag=TAG)
def confirm_submission(
    request: Request, submission_id: UUID, body: Confirmation
) -> SubmissionStatus:
    """Start the batch of a submission that is `ready`, under the rubric in use."""
    submission = queries.access_submission(user_of(request), submission_id)
    reference = submission.reference if body.reference is None else body.reference
    with _explained():
        actions.confirm(submission, reference=reference, use_draft=False, actor=user_of(request))
    submission.refresh_from_db()
    return status_of(submission)


@route("POST", tag=TAG)
def discard_submission(request: Request, submission_id: UUID) -> Discarded:
    """Forget a submission that is `ready` or `failed`, and delete its upload."""
    actions.discard(queries.access_submission(user_of(request), submission_id))
    return Discarded(id=submission_id)


@route("GET", tag=TAG)
def list_submissions(request: Request, project_id: UUID) -> SubmissionList:
    """The latest 100 that have made no batch yet, newest first."""
    waiting = queries.unfinished(customers_project(request, project_id))[:MOST_LISTED]
    return SubmissionList(submissions=[status_of(one) for one in waiting])


@route("GET", tag=TAG)
def list_batches(request: Request, project_id: UUID) -> BatchList:
    """The latest 100 batches, newest first."""
    latest = batches_of(customers_project(request, project_id))[:MOST_LISTED]
    return BatchList(batches=batch_statuses(list(latest)))


def _submit(request: Request, project: Project, order: PlaceOrder, **sent: Any) -> SubmissionStatus:
    terms = {"confirmed": order.confirm, **order.model_dump(exclude={"confirm"})}
    with _explained():
        return status_of(actions.submit(project, actor=user_of(request), **terms, **sent))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Conflict:
        raise
    except BadInput as error:
        raise Invalid([("", str(error))]) from None


OURS, ONE = "projects/<uuid:project_id>", "submissions/<uuid:submission_id>"
urlpatterns = [
    path(f"{OURS}/batches", list_batches, name="api-batches"),
    path(f"{OURS}/submissions", list_submissions, name="api-submissions"),
    path(f"{OURS}/submissions/place", submit_place, name="api-submit-place"),
    path(f"{OURS}/submissions/upload", submit_upload, name="api-submit-upload"),
    path(ONE, get_submission, name="api-submission"),
    path(f"{ONE}/confirm", confirm_submission, name="api-submission-confirm"),
    path(f"{ONE}/discard", discard_submission, name="api-submission-discard"),
    path("", include("web.daily.queue")),
    path("", include("web.daily.releases")),
]
