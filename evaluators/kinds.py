"""Every kind of built-in evaluator, and how a command line names one."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from evaluators.builtin import KINDS as MEASURING
from evaluators.builtin import NAMED
from evaluators.builtin.base import Builtin
from evaluators.vision.evaluator import LocalVision
from evaluators.watchers.annotator.evaluator import Annotator
from evaluators.watchers.base import Watcher
from evaluators.watchers.caption_audit import CaptionAudit
from evaluators.watchers.cross_check.evaluator import CrossCheck
from evaluators.watchers.prompt_files import read_prompts
from evaluators.watchers.single_look import SingleLook
from inputs.documents import Document
from inputs.errors import BadInput, suggestion

WATCHERS: dict[str, type[Watcher]] = {
    "single-look": SingleLook,
    "annotator": Annotator,
    "cross-check": CrossCheck,
    "caption-audit": CaptionAudit,
}
WATCHING: dict[str, type[Builtin]] = {**WATCHERS, "local-vision": LocalVision}
FILE_NAME = "evaluator.yaml"


def kind_named(name: str) -> type[Builtin] | None:
    return MEASURING.get(name) or WATCHING.get(name)


def load(file_or_name: str) -> Builtin:
    """The evaluator of a YAML file or its folder, of a name, or of `annotator:openai/MODEL`."""
    if (path := Path(file_or_name)).is_file():
        return _read(path)
    name, _, models = file_or_name.partition(":")
    named = {**NAMED, "local-vision": LocalVision()}
    if file_or_name not in named and (path / FILE_NAME).is_file():
        return _read(path / FILE_NAME)
    if name in WATCHERS:
        return _with_models(name, [one.strip() for one in models.split(",") if one.strip()])
    if file_or_name not in named:
        known = [*named, *WATCHERS]
        raise BadInput(
            f"There is no evaluator file {file_or_name}. "
            f"The built-in evaluators are {', '.join(known)}.{suggestion(name, known)}"
        )
    return named[file_or_name]


def _read(path: Path) -> Builtin:
    document = Document.read(path)
    written, known = str(document.data.get("kind")).strip(), [*MEASURING, *WATCHING]
    if not (kind := kind_named(written)):
        hint = suggestion(written.lower(), known)
        raise document.error(["kind"], f"should be one of {', '.join(known)}.{hint}")
    fields = {"name": path.stem, **document.data}
    if issubclass(kind, Watcher) and "prompts" in fields:
        if not isinstance(fields["prompts"], str):
            raise document.error(["prompts"], "should name a folder, from this file's own.")
        fields["prompts"] = read_prompts(path.parent / fields["prompts"], kind)
    return document.validate(kind, fields)


def _with_models(kind: str, named: list[str]) -> Watcher:
    counts = {"cross-check": (3,), "caption-audit": (1, 3)}.get(kind, (1,))
    if len(named) not in counts or not all("/" in one for one in named):
        raise BadInput(
            f"Name the models of {kind}, as in {kind}:{','.join(['API/MODEL'] * counts[0])}, "
            "where API is openai or anthropic. For other settings, give a YAML file."
        )
    models = [dict(zip(("api", "name"), one.split("/", 1), strict=True)) for one in named]
    places: dict[str, dict[str, Any]] = {
        "cross-check": {"pair": models[:2], "arbiter": models[-1]},
        "caption-audit": {"voters": models},
    }
    try:
        fields = places.get(kind, {"model": models[0]})
        return WATCHERS[kind].model_validate({"name": kind, **fields})
    except ValidationError as error:
        first = error.errors()[0]
        raise BadInput(f"{kind}: a model's {first['loc'][-1]}: {first['msg']}.") from error
