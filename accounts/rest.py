"""What every API route shares: pydantic models in and out, and one shape for errors."""

from collections.abc import Callable, Iterable
from functools import wraps
from inspect import signature
from typing import Any, TypeVar

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.http import Http404, HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel, Field, ValidationError
from rest_framework.decorators import api_view
from rest_framework.exceptions import APIException, NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import exception_handler

from inputs.errors import Conflict

Form = TypeVar("Form", bound=BaseModel)
MOST_FAULTS = 20
NOT_FOUND = "There is no such thing, or it is not yours."


class Fault(BaseModel):
    code: str = Field(description="Stable, for programs.")
    field: str | None = Field(
        None, description="Its path in the request: `answer.failures.0.reason`."
    )
    message: str


class Errors(BaseModel):
    errors: list[Fault]


class Invalid(Exception):
    """A request that no retry will mend, as pairs of a field and a sentence."""

    def __init__(self, faults: Iterable[tuple[str, str]]) -> None:
        self.faults = [Fault(code="invalid", field=at or None, message=said) for at, said in faults]


def route(method: str, *, tag: str) -> Callable[[Callable[..., BaseModel]], Any]:
    """A route described by its annotations: `body`, `query` and the result are pydantic models."""

    def decorate(view: Callable[..., BaseModel]) -> Any:
        declared = signature(view)
        body, query = (
            declared.parameters[name].annotation if name in declared.parameters else None
            for name in ("body", "query")
        )

        @wraps(view)
        def answering(request: Request, /, **names: Any) -> Response:
            try:
                if body:
                    names["body"] = body.model_validate_json(request.body or b"{}")
                if query:
                    names["query"] = query.model_validate(request.query_params.dict())
            except ValidationError as error:
                raise Invalid(map(_fault, error.errors())) from None
            return Response(view(request, **names).model_dump(mode="json"))

        described = extend_schema(
            operation_id=view.__name__,
            tags=[tag],
            request=body,
            parameters=_parameters(query) if query else None,
            responses={200: declared.return_annotation, "4XX": Errors},
        )
        return described(api_view([method])(answering))

    return decorate


def explain(error: Exception, context: dict[str, Any]) -> Response | None:
    match error:
        case Invalid():
            return _errors(400, *error.faults[:MOST_FAULTS])
        case Conflict():
            return _errors(409, Fault(code=error.code, field=error.field, message=str(error)))
        case RequestDataTooBig():
            return _errors(413, Fault(code="too_large", message="A request holds at most 2.5 MB."))
        case Http404():
            return explain(NotFound(NOT_FOUND), context)
        case APIException() if response := exception_handler(error, context):
            fault = Fault(code=str(error.get_codes()), message=str(error.detail))
            response.data = Errors(errors=[fault]).model_dump()
            return response
    return None


@csrf_exempt
@login_not_required
def nowhere(request: HttpRequest) -> JsonResponse:
    errors = Errors(errors=[Fault(code="not_found", message=NOT_FOUND)])
    return JsonResponse(errors.model_dump(), status=404)


def _errors(status: int, *faults: Fault) -> Response:
    return Response(Errors(errors=list(faults)).model_dump(), status=status)


def _fault(problem: Any) -> tuple[str, str]:
    return ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")


def _parameters(query: type[BaseModel]) -> list[OpenApiParameter]:
    properties = query.model_json_schema()["properties"]
    return [OpenApiParameter(name, schema) for name, schema in properties.items()]


def form_of(
    request: Request, model: type[Form], *, too_much: tuple[str, str], **given: str
) -> Form:
    """A multipart form's text fields, over those given. `too_much` is a field and its fault."""
    try:
        return model.model_validate(given | request.POST.dict())
    except ValidationError as error:
        raise Invalid((str(one["loc"][0]), one["msg"]) for one in error.errors()) from None
    except SuspiciousOperation:
        raise Invalid([too_much]) from None
