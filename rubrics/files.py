"""Rubrics as YAML: the customer's own files, and the templates that ship with Keepset."""

from pathlib import Path
from typing import Any

from inputs.documents import Document
from inputs.errors import BadInput, suggestion
from rubrics.schema import Rubric

FOLDER = Path(__file__).parent / "presets"


def template_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


def locate(file_or_template: str) -> Path:
    if Path(file_or_template).is_file():
        return Path(file_or_template)
    if file_or_template in template_names():
        return FOLDER / f"{file_or_template}.yaml"
    raise BadInput(f"There is no rubric file {file_or_template}. {_no_template(file_or_template)}")


def load(file_or_template: str) -> Rubric:
    return parse(Document.read(locate(file_or_template)))


def parse(document: Document) -> Rubric:
    """With `extends`, a section of settings is merged into the template's; a list replaces it."""
    fields: dict[str, Any] = dict(document.data)
    if (parent := fields.pop("extends", None)) is not None:
        if parent not in template_names():
            raise document.error(["extends"], _no_template(str(parent)))
        inherited = parse(Document.read(FOLDER / f"{parent}.yaml")).content()
        for name, value in fields.items():
            both = isinstance(value, dict) and isinstance(inherited.get(name), dict)
            inherited[name] = {**inherited[name], **value} if both else value
        fields = inherited
    return document.validate(Rubric, fields)


def _no_template(name: str) -> str:
    names = template_names()
    return f"The templates are {', '.join(names)}.{suggestion(name, names)}"
