from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, Self

from pydantic import Field

from evaluators import evidence
from evaluators.annotations import Annotation
from evaluators.calls.model import WITHOUT_ACCESS, Model
from evaluators.calls.questions import Caller, Planned
from evaluators.evidence.footage import Footage
from evaluators.evidence.pictures import Wanted
from judgments.seeing import view_version
from judgments.view import View
from records.statements import digest
from rubrics.answers import Answer
from rubrics.fields import Part
from rubrics.schema import Rubric

Weights = dict[str, Any]


class CannotFit(Exception):
    """The training gold does not suffice. The message says what is lacking."""


@dataclass(frozen=True)
class Shown:
    """All of an episode that an evaluator may see."""

    view: View
    footage: Footage


@dataclass(frozen=True)
class TrainingData:
    """All that an evaluator may learn from."""

    training: Sequence[tuple[Shown, Answer]]
    # The episode of this name, which is then never held-out gold. It may raise `CannotFit`.
    reference: Callable[[str], Shown]


@dataclass(frozen=True)
class Case(Shown):
    rubric: Rubric
    weights: Weights
    caller: Caller


@dataclass(frozen=True)
class Opinion:
    answer: Answer
    annotation: Annotation | None = None


class Builtin(Part):
    """A kind of evaluator. Its fields are its settings, and what it learns is plain JSON."""

    # Raise a kind's own when it asks, learns or answers differently than before.
    VERSION: ClassVar[int] = 1
    SEES_FOOTAGE: ClassVar[bool] = True

    kind: str
    name: str = Field(min_length=1, max_length=100)

    @classmethod
    def behaviour(cls) -> dict[str, object]:
        """The versions and prompts on which its answers depend, besides settings and weights."""
        own = {cls.model_fields["kind"].default: cls.VERSION, "view": view_version()}
        return own | ({"evidence": evidence.VERSION} if cls.SEES_FOOTAGE else {})

    @classmethod
    def behaviour_given(cls, settings: Mapping[str, Any]) -> dict[str, object]:
        """What else its answers depend on, with these settings alone."""
        return {}

    def settings(self) -> dict[str, Any]:
        """The settings that are part of its version: no name, address or price."""
        return self.model_dump(mode="json", exclude={"name"}, context=WITHOUT_ACCESS)

    def models(self) -> list[Model]:
        values = [v for it in vars(self).values() for v in (it if isinstance(it, tuple) else [it])]
        return [value for value in values if isinstance(value, Model)]

    def with_models(self, change: Callable[[Model], Model]) -> Self:
        def changed(value: object) -> object:
            if isinstance(value, tuple):
                return tuple(map(changed, value))
            return change(value) if isinstance(value, Model) else value

        return self.model_copy(update={field: changed(value) for field, value in self})

    def objections(self, rubric: Rubric) -> list[str]:
        """Why these settings cannot work under the rubric; empty if they can."""
        return []

    def pictures(self) -> list[Wanted]:
        """The pictures that it asks for of every episode, which may be drawn ahead."""
        return []

    def learn(self, data: TrainingData) -> Weights:
        return {}

    @abstractmethod
    def examine(self, case: Case) -> Opinion: ...

    def plan(self, case: Case) -> Iterator[Planned]:
        """The calls that `examine` would make, for a dry run. It makes none."""
        return iter(())


class Evaluator(Builtin):
    """A kind that reads measurements, and never the footage."""

    SEES_FOOTAGE = False

    def fit(self, training: Sequence[tuple[View, Answer]]) -> Weights:
        return {}

    @abstractmethod
    def judge(self, view: View, rubric: Rubric, weights: Weights) -> Answer: ...

    def learn(self, data: TrainingData) -> Weights:
        return self.fit([(shown.view, answer) for shown, answer in data.training])

    def examine(self, case: Case) -> Opinion:
        return Opinion(self.judge(case.view, case.rubric, case.weights))


@cache
def code_digest(kind: type[Builtin]) -> str:
    """The SHA-256 of a kind's `behaviour`, which comments, formatting and moves leave alone."""
    return digest(kind.behaviour())


def code_of(kind: type[Builtin], settings: Mapping[str, Any]) -> str:
    """The code digest that a version of this kind, with these settings, has today."""
    more = kind.behaviour_given(settings)
    return digest([code_digest(kind), more]) if more else code_digest(kind)
