import hashlib
import inspect
from abc import abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import Any

from pydantic import Field

from checks.measure import version as checks_version
from judgments.view import View
from rubrics.answers import Answer
from rubrics.fields import Part
from rubrics.schema import Rubric

Weights = dict[str, Any]


class CannotFit(Exception):
    """The training gold does not suffice. The message says what is lacking."""


class Evaluator(Part):
    """A kind of evaluator. Its fields are its settings, and what it learns is plain JSON."""

    kind: str
    name: str = Field(min_length=1, max_length=100)

    def objections(self, rubric: Rubric) -> list[str]:
        """Why these settings cannot work under the rubric; empty if they can."""
        return []

    def fit(self, training: Sequence[tuple[View, Answer]]) -> Weights:
        return {}

    @abstractmethod
    def judge(self, view: View, rubric: Rubric, weights: Weights) -> Answer: ...


@cache
def code_digest(kind: type[Evaluator]) -> str:
    """Names the evaluator's own module, and the checks whose results it reads."""
    module = inspect.getmodule(kind)
    assert module is not None
    return hashlib.sha256((inspect.getsource(module) + checks_version()).encode()).hexdigest()
