"""A rubric's reasons and narrow questions, drafted from its task and one good episode."""

import re
from pathlib import Path

from django.conf import settings
from pydantic import Field, ValidationError

from episodes.digests import SourceChanged
from episodes.models import Episode
from evaluators.builtin.base import CannotFit
from evaluators.calls.errors import CallFailed, CannotCall
from evaluators.calls.model import Model
from evaluators.calls.questions import Phrase, Question, Reply, Sentences
from evaluators.ledger import ProjectCaller, ProjectLedger
from evaluators.showing import show, watching
from evaluators.watchers import prompting
from evaluators.watchers.cross_check.reference import Reference
from inputs.documents import Document
from inputs.errors import BadInput
from rubrics.schema import Reason, Rubric, Severity

MOST_NEW = 4


class DraftedReason(Reply):
    id: Phrase
    guidance: Sentences
    question: Sentences
    severity: Severity


class Draft(Reply):
    reasons: list[DraftedReason] = Field(max_length=24)


def configured_model() -> Model:
    """`KEEPSET_MODEL` is `API/MODEL`, or a YAML file of a model's settings."""
    named: str = settings.KEEPSET_MODEL
    if Path(named).is_file():
        return Document.read(Path(named)).validate(Model)
    api, _, name = named.partition("/")
    try:
        return Model.model_validate({"api": api, "name": name})
    except ValidationError:
        raise BadInput(
            "The operator's KEEPSET_MODEL is not openai/MODEL, anthropic/MODEL or a file."
        ) from None


def draft(template: Rubric, good: Episode) -> Rubric:
    """Draft a rubric from a measured episode. Raises `BadInput`, saying why, if there is none."""
    model = configured_model()
    caller = ProjectCaller(ProjectLedger(good.project_id, f"draft {good.pk}"))
    try:
        with watching([good]):
            reference = Reference.of(show(good, template))
        asked = prompting.render(
            "draft.md", {}, rubric=template, instruction=reference.instruction, most_new=MOST_NEW
        )
        system = prompting.render("system.md", {})
        said = caller.ask(model, Question("draft", system, (*reference.pictures(), asked), Draft))
    except (CallFailed, CannotCall, CannotFit, SourceChanged) as failure:
        raise BadInput(str(failure)) from failure
    if (drafted := merge(template, said)) == template:
        raise BadInput(f"{model.name} proposed nothing.")
    return drafted


def merge(template: Rubric, said: Draft) -> Rubric:
    """The template with the draft's questions and reasons. Gates and critical reasons stay."""
    reasons = {reason.id.lower(): reason for reason in template.reasons}
    for one in said.reasons:
        name = "_".join(re.findall(r"\w+", one.id.lower()))[:100]
        if known := reasons.get(one.id.lower()) or reasons.get(name):
            question = known.question or one.question.strip()
            reasons[known.id.lower()] = known.model_copy(update={"question": question})
        elif name and one.guidance.strip() and len(reasons) < len(template.reasons) + MOST_NEW:
            reasons[name] = Reason(**one.model_dump() | {"id": name})
    return Rubric.model_validate({**template.content(), "reasons": list(reasons.values())})
