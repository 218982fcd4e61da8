"""Reading the experts' queue by API, and answering it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import UUID

from django.urls import path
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
from batches.labelling.actions import Effect, take_labels
from batches.labelling.queue import count_waiting, waiting_in
from batches.labelling.uploads import read_upload
from inputs.errors import BadInput, Conflict
from inputs.tables import Row
from records.statements import digest
from reviews.labels import LabelFile
from rubrics.answers import ShortText, Text, Verdict
from rubrics.schema import Severity

TAG = "Batches"


class QueuePage(BaseModel):
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(100, ge=1, le=10_000)


class WaitingEpisode(BaseModel):
    episode: str
    digest: str
    batch: str = Field(description="Its name.")


class Queue(BaseModel):
    total: int
    episodes: list[WaitingEpisode]


class Label(BaseModel, extra="forbid"):
    """One row of a label file. An episode has one for each failure."""

    episode: Text
    digest: ShortText = ""
    batch: Text = Field("", description="Its name or id. It is read only if there is no digest.")
    verdict: Verdict
    reason: Text = Field("", description="Several are joined by `|`.")
    severity: Severity | None = None
    start_s: float | None = None
    end_s: float | None = None
    note: Text = ""
    rater: ShortText = Field("", description="Tells apart several people's labels of an episode.")


class LabelTerms(BaseModel, extra="forbid"):
    blind: bool = Field(False, description="The labels' authors had seen no advice.")
    current_names: bool = Field(
        False,
        description="Bare names mean the episodes as they are now, whatever they were before.",
    )


class Labels(LabelTerms):
    labels: list[Label] = Field(min_length=1)


class LabelsTaken(BaseModel):
    answered: int = Field(description="Episodes that waited, and now have their answer.")
    shared: int = Field(description="An expert is at work on them, whose answer will count too.")
    unasked: int = Field(description="They no longer waited. The label decides, and is no gold.")
    corrected: int = Field(description="The label replaces what people had said.")
    repeated: int = Field(description="The label changes nothing.")
    gone: int = Field(description="Left out, since their recordings have changed or gone.")
    advised: int = Field(description="Answers that cannot test an evaluator: advice had been seen.")
    others: int = Field(description="Names in an uploaded file that no episode has, left out.")
    notes: list[str] = Field(description="How the labels were read.")
    rubric_version: int | None = Field(description="The one that new reasons have made, if any.")


@route("GET", tag=TAG)
def get_queue(request: Request, project_id: UUID, query: QueuePage) -> Queue:
    """What waits for experts, in the order in which to label it. It does not say why."""
    project = customers_project(request, project_id)
    page = waiting_in(project, query.offset, query.limit)
    episodes = [WaitingEpisode(**one._asdict()) for one in page]
    return Queue(total=count_waiting(project), episodes=episodes)


@route("POST", tag=TAG)
def post_labels(request: Request, project_id: UUID, body: Labels) -> LabelsTaken:
    """Answer waiting episodes. All the labels are stored, or none."""
    project, where = customers_project(request, project_id), Path("labels")
    cells = [
        {column: str(cell).strip() for column, cell in one.model_dump(exclude_none=True).items()}
        for one in body.labels
    ]
    # Without the empty ones, a request has the digest that it had before there were raters.
    cells = [{k: v for k, v in one.items() if v or k != "rater"} for one in cells]
    with _explained():
        rows = [Row(where, line, one) for line, one in enumerate(cells, 1)]
        return _take(request, project, LabelFile.of_rows(rows, where, digest(cells)), body)


def _upload_schema() -> dict[str, Any]:
    schema = LabelTerms.model_json_schema()
    schema["properties"]["labels"] = {"type": "string", "format": "binary"}
    return {"multipart/form-data": schema | {"required": ["labels"]}}


@extend_schema(
    operation_id="upload_labels",
    tags=[TAG],
    request=_upload_schema(),
    responses={200: LabelsTaken, "4XX": Errors},
)
@api_view(["POST"])
@parser_classes([MultiPartParser])
def upload_labels(request: Request, project_id: UUID) -> Response:
    """Answer waiting episodes from the label file `labels`. All of it is stored, or none."""
    project = customers_project(request, project_id)
    too_much = ("labels", "The form holds too much. Send one label file.")
    terms, files = form_of(request, LabelTerms, too_much=too_much), request.FILES
    with _explained():
        if len(sent := files.getlist("labels")) != 1:
            raise BadInput("Send one label file.")
        return Response(_take(request, project, read_upload(sent[0]), terms).model_dump())


def _take(request: Request, project: Project, labels: LabelFile, terms: LabelTerms) -> LabelsTaken:
    taken = take_labels(
        labels,
        project=project,
        actor=user_of(request),
        blind=terms.blind,
        current_names=terms.current_names,
    )
    return LabelsTaken(
        **{effect.name.lower(): taken.effects[effect] for effect in Effect},
        advised=taken.advised,
        others=len(taken.others),
        notes=list(taken.remarks),
        rubric_version=taken.reshaped and taken.reshaped.number,
    )


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Conflict:
        raise
    except BadInput as error:
        raise Invalid([("labels", str(error))]) from None


OURS = "projects/<uuid:project_id>"
urlpatterns = [
    path(f"{OURS}/queue", get_queue, name="api-queue"),
    path(f"{OURS}/labels", post_labels, name="api-labels"),
    path(f"{OURS}/labels/upload", upload_labels, name="api-labels-upload"),
]
