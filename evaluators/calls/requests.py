"""A question as every API is sent it: turns of text and pictures, and a schema."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from evaluators.calls.model import WITHOUT_ACCESS, Model
from evaluators.calls.questions import Question, Said
from evaluators.evidence.pictures import Picture

Turn = tuple[Literal["user", "assistant"], Said]


@dataclass(frozen=True)
class Request:
    model: Model
    question: Question[Any]

    @cached_property
    def turns(self) -> list[Turn]:
        turns: list[Turn] = []
        for asked, answered in self.question.earlier:
            turns += [("user", _labelled(asked)), ("assistant", (answered,))]
        return [*turns, ("user", _labelled(self.question.parts))]

    @cached_property
    def schema_json(self) -> str:
        return self.question.schema_json(stamped_times=self.model.stamped_times)

    @cached_property
    def pictures(self) -> list[Picture]:
        return list(self.question.pictures())

    @cached_property
    def text_bytes(self) -> int:
        said = (part for _, parts in self.turns for part in parts if isinstance(part, str))
        texts = (self.question.system, self.schema_json, *said)
        return sum(len(text.encode(errors="replace")) for text in texts)

    @cached_property
    def digest(self) -> str:
        """Covers all that could change the answer, and nothing of how the model is reached."""
        question, settings = self.question, self.model.model_dump(context=WITHOUT_ACCESS)
        asked = [settings, question.step, question.system, vars(question.bounds), self.turns]
        whole = f"[{json.dumps(asked, default=_print)}, {self.schema_json}]"
        return hashlib.sha256(whole.encode()).hexdigest()


def _labelled(said: Said) -> Said:
    def spelled() -> Iterator[str | Picture]:
        for part in said:
            yield from (part.label, part) if isinstance(part, Picture) else (part,)

    # Anthropic refuses a block of blank text.
    return tuple(part for part in spelled() if isinstance(part, Picture) or part.strip())


def _print(picture: Picture) -> list[str]:
    return [hashlib.sha256(picture.jpeg).hexdigest(), picture.detail]
