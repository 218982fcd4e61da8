"""Rubrics as YAML: the customer's own files, and the templates that ship with Keepset."""

import io
import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from inputs.documents import LIMIT_MB, Document
from inputs.errors import BadInput, suggestion
from inputs.text import read_text
from rubrics.editions import inheriting
from rubrics.schema import Rubric
from rubrics.urdf import joint_limits

FOLDER = Path(__file__).parent / "presets"
REFERENCE_LIMIT_MB = 5
NO_LOTS = (
    "there are no lots any more, since one release covers a whole delivery. Delete this field: "
    "nothing will be judged again. To bound a batch by itself, use `keepset run --release-alone`."
)


def template_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


def locate(file_or_template: str) -> Path:
    if Path(file_or_template).is_file():
        return Path(file_or_template)
    if file_or_template in template_names():
        return FOLDER / f"{file_or_template}.yaml"
    raise BadInput(f"There is no rubric file {file_or_template}. {_no_template(file_or_template)}")


def load(file_or_template: str) -> Rubric:
    path = locate(file_or_template)
    if path.parent == FOLDER and path.suffix == ".yaml":
        return inheriting(_template(path.stem))
    return parse(Document.read(path), folder=path.parent)


def parse(document: Document, *, folder: Path | None = None) -> Rubric:
    """With `extends`, a section of settings is merged into the template's; a list replaces it."""
    fields: dict[str, Any] = dict(document.data)
    if isinstance(fields.get("audits"), dict) and "lot_size" in fields["audits"]:
        raise document.error(["audits", "lot_size"], NO_LOTS)
    if folder and isinstance(fields.get("checks"), dict):
        fields["checks"] = _with_files(dict(fields["checks"]), folder)
    if (parent := fields.pop("extends", None)) is not None:
        if parent not in template_names():
            raise document.error(["extends"], _no_template(str(parent)))
        inherited = _template(parent).content()
        for name, value in fields.items():
            both = isinstance(value, dict) and isinstance(inherited.get(name), dict)
            inherited[name] = {**inherited[name], **value} if both else value
        fields = inherited
    rubric = document.validate(Rubric, fields)
    return rubric if "reasons" in document.data else inheriting(rubric)


def parse_typed(text: str) -> Rubric:
    """A rubric from a browser, which may name templates but no file on the server."""
    if len(text.encode()) > LIMIT_MB * 1_000_000:
        raise BadInput(f"The rubric is larger than the limit of {LIMIT_MB} MB.")
    document = Document.parse(text, name="The rubric")
    checks = document.data.get("checks")
    for name, instead in (("urdf", "`joint_limits`"), ("reference", "its content")):
        if isinstance(checks, dict) and isinstance(checks.get(name), str):
            raise document.error(["checks", name], f"name no file here. Give {instead} instead.")
    return parse(document)


def as_yaml(rubric: Rubric) -> str:
    text, yaml = io.StringIO(), YAML()
    yaml.width = sys.maxsize
    yaml.dump(rubric.content(), text)
    return text.getvalue()


def _template(name: str) -> Rubric:
    return _read_template(name).model_copy(deep=True)


@cache
def _read_template(name: str) -> Rubric:
    """Templates never change while Keepset runs, and YAML is slow to read."""
    return parse(Document.read(FOLDER / f"{name}.yaml"), folder=FOLDER)


def _with_files(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Files that a rubric names are read into it, so that its digest covers them."""
    if isinstance(settings.get("urdf"), str):
        limits, written = joint_limits(folder / settings.pop("urdf")), settings.get("joint_limits")
        settings["joint_limits"] = (
            {**limits, **written} if isinstance(written, dict) else written or limits
        )
    if isinstance(settings.get("reference"), str):
        path = folder / settings["reference"]
        try:
            settings["reference"] = json.loads(read_text(path, limit_mb=REFERENCE_LIMIT_MB))
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{path} is not JSON: {error}.") from error
    return settings


def _no_template(name: str) -> str:
    names = template_names()
    return f"The templates are {', '.join(names)}.{suggestion(name, names)}"
