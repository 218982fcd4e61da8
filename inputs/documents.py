"""YAML files checked against a pydantic model, with errors that name the field and its line."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from inputs.errors import BadInput
from inputs.locations import Location
from inputs.text import read_text

LIMIT_MB = 1
LIMIT_VALUES = 20_000

Model = TypeVar("Model", bound=BaseModel)


class FieldError(ValueError):
    """Raised by a model's validator to blame a field inside that model."""

    def __init__(self, message: str, *place: str | int) -> None:
        super().__init__(message)
        self.place = place


@dataclass(frozen=True)
class Document:
    name: str
    data: CommentedMap

    @classmethod
    def read(cls, path: Location) -> "Document":
        return cls.parse(read_text(path, limit_mb=LIMIT_MB), name=str(path))

    @classmethod
    def parse(cls, text: str, *, name: str) -> "Document":
        try:
            data = YAML().load(text)
        except MarkedYAMLError as error:
            line = (error.problem_mark or error.context_mark).line + 1
            raise BadInput(f"{name}, line {line}: not valid YAML: {error.problem}.") from error
        except (YAMLError, RecursionError, ValueError) as error:
            raise BadInput(f"{name} is not valid YAML: {error}") from error
        if not isinstance(data, CommentedMap):
            raise BadInput(f"{name} should hold fields, one a line, as in `name: value`.")
        if _too_many_values(data):
            raise BadInput(f"{name} holds more than the limit of {LIMIT_VALUES:,} values.")
        return cls(name, data)

    def validate(self, model: type[Model], data: Any = None) -> Model:
        """Check the document, or `data` derived from it, against the model."""
        try:
            return model.model_validate(self.data if data is None else data)
        except ValidationError as error:
            raise BadInput("\n".join(map(self._explain, error.errors()))) from error

    def error(self, place: Sequence[str | int], cause: str) -> BadInput:
        field = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in place).lstrip(".")
        return BadInput(f"{self.name}, line {self._line(place)}: {field}: {cause}")

    def _explain(self, problem: ErrorDetails) -> str:
        place, cause = problem["loc"], problem["msg"]
        if raised := problem.get("ctx", {}).get("error"):
            place, cause = (*place, *getattr(raised, "place", ())), str(raised)
        elif problem["type"] == "extra_forbidden":
            cause = "there is no such field."
        elif problem["type"] == "model_type":
            cause = "should hold fields, as in `{field: value, field: value}`."
        elif problem["type"] in ("tuple_type", "list_type"):
            cause = "should be a list, with `- ` before each entry."
        elif isinstance(problem["input"], str | int | float):
            cause = f"{cause}, not {problem['input']!r}."
        return str(self.error(place, cause))

    def _line(self, place: Sequence[str | int]) -> int:
        """The line of the field, or of the nearest one around it that the file has."""
        node: Any = self.data
        line = 0
        for step in place:
            if not isinstance(node, CommentedMap | CommentedSeq):
                break
            if step not in (node.lc.data or {}):
                break
            line, node = node.lc.data[step][0], node[step]
        return line + 1


def _too_many_values(data: CommentedMap) -> bool:
    """Counts values with aliases expanded, since those let a small file mean an enormous one."""
    waiting: list[Any] = [data]
    for _ in range(LIMIT_VALUES):
        if not waiting:
            return False
        node = waiting.pop()
        if isinstance(node, dict | list):
            waiting.extend(node.values() if isinstance(node, dict) else node)
    return True
