"""What is put to a model, and what it may say in reply."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated, Any, Generic, Protocol, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import PydanticCustomError
from typing_extensions import TypeAliasType

from evaluators.calls.errors import CallFailed, Cause
from evaluators.calls.model import Model
from evaluators.evidence.pictures import Picture
from rubrics.answers import TIME_SLACK_S

NAMED: tuple[Cause, ...] = ("time_outside_episode", "unknown_reason")


@dataclass(frozen=True)
class Bounds:
    """What a reply may name."""

    duration_s: float = 0
    reasons: tuple[str, ...] = ()


def _within(time_s: float, info: ValidationInfo) -> float:
    end_s = info.context.duration_s if isinstance(info.context, Bounds) else max(time_s, 0)
    if not 0 <= time_s <= end_s + TIME_SLACK_S:
        raise PydanticCustomError("time_outside_episode", "This time is outside the episode")
    return min(time_s, end_s)


def _listed(reason: str, info: ValidationInfo) -> str:
    if isinstance(info.context, Bounds) and reason not in info.context.reasons:
        raise PydanticCustomError("unknown_reason", "The rubric has no such reason")
    return reason


def _text(limit: int) -> tuple[BeforeValidator, WithJsonSchema]:
    """Not every server enforces a length, and a long note is no cause to pay for another."""

    def shorten(said: Any) -> Any:
        return said.replace("\0", "")[:limit] if isinstance(said, str) else said

    return BeforeValidator(shorten), WithJsonSchema({"type": "string", "maxLength": limit})


Seconds = TypeAliasType("Seconds", Annotated[float, AfterValidator(_within)])
ReasonId = TypeAliasType("ReasonId", Annotated[str, AfterValidator(_listed)])
Phrase = Annotated[str, *_text(100)]
Sentences = Annotated[str, *_text(500)]


class Reply(BaseModel):
    """The shape of a reply, or of a part of one. Give no field a default: servers require all."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Interval(Reply):
    start_s: Seconds
    end_s: Seconds

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end_s < self.start_s:
            raise ValueError("it ends before it starts")
        return self


R = TypeVar("R", bound=Reply)
Said = tuple[str | Picture, ...]


@dataclass(frozen=True)
class Question(Generic[R]):
    # Names it in the ledger. Two questions that are otherwise alike are paid for apart.
    step: str
    system: str
    parts: Said
    reply: type[R]
    bounds: Bounds = Bounds()
    # The turns before this one: what was asked, and the JSON that came back.
    earlier: tuple[tuple[Said, str], ...] = ()
    # The verdict rests on it, so a contradiction is sent back to it.
    decides: bool = False

    def followed_by(self, reply: R, step: str, *parts: str | Picture) -> Self:
        earlier = (*self.earlier, (self.parts, reply.model_dump_json()))
        return replace(self, step=f"{self.step}/{step}", parts=parts, earlier=earlier)

    def pictures(self) -> Iterator[Picture]:
        for said in (*(asked for asked, _ in self.earlier), self.parts):
            yield from (part for part in said if isinstance(part, Picture))

    def schema_json(self, *, stamped_times: bool = False) -> str:
        """The reply's JSON schema. Servers cache it, so by default it depends on no episode."""
        shown = {time_s for one in self.pictures() for time_s in one.times_s if stamped_times}
        return _narrowed(self.reply, self.bounds.reasons, tuple(sorted(shown)))

    def parse(self, text: str) -> R:
        try:
            return self.reply.model_validate_json(text, strict=True, context=self.bounds)
        except ValidationError as error:
            first = error.errors()[0]
            cause: Cause = next((name for name in NAMED if name == first["type"]), "malformed")
            field = ".".join(map(str, first["loc"])) or "The reply"
            raise CallFailed(cause, f"{field}: {first['msg']}.") from error


@lru_cache(maxsize=256)
def _narrowed(reply: type[Reply], reasons: tuple[str, ...], times_s: tuple[float, ...]) -> str:
    schema = json.loads(_schema_of(reply))
    shared = schema.get("$defs", {})
    # No server takes an empty enum. Parsing still refuses whatever is named.
    for name, values in (("ReasonId", reasons), ("Seconds", times_s)):
        if name in shared and values:
            shared[name]["enum"] = list(values)
    return json.dumps(schema)


@lru_cache(maxsize=256)
def _schema_of(reply: type[Reply]) -> str:
    return json.dumps(reply.model_json_schema())


class Caller(Protocol):
    """Asks on behalf of one judgment. Asked the same again, it answers alike and pays nothing."""

    def ask(self, model: Model, question: Question[R]) -> R: ...


@dataclass(frozen=True)
class Planned:
    """A call that a dry run counts."""

    model: Model
    question: Question[Any]
    # False if only a doubt or a disagreement leads to it.
    always: bool = True
