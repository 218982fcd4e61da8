"""What the page's span editor is told. Its fields come from the schema that checks them."""

from typing import Any

from evaluators.corrections import SPANS
from evaluators.models import Annotated
from rubrics.schema import Rubric


def editor_for(annotated: Annotated, rubric: Rubric) -> dict[str, Any]:
    reasons = [reason.id for reason in rubric.reasons]
    fields = {}
    for name, span in SPANS.items():
        schema = span.model_json_schema()
        shared = schema["$defs"] | {"ReasonId": {"enum": reasons}}
        fields[name] = {key: _field(one, shared) for key, one in schema["properties"].items()}
    return {**saved(annotated), "fields": fields}


def saved(annotated: Annotated) -> dict[str, Any]:
    spans = annotated.annotation.model_dump(mode="json", include=set(SPANS))
    return {"id": annotated.pk, "spans": spans}


def _field(schema: dict[str, Any], shared: dict[str, Any]) -> dict[str, Any]:
    own, *or_null = schema.get("anyOf", [schema])
    own = shared[own["$ref"].rpartition("/")[2]] if "$ref" in own else own
    return {**own, "optional": bool(or_null)}
