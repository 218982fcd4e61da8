from typing import Literal

from pydantic import BaseModel, Field

from rubrics.answers import Answer, Failure, ShortText, Text, Verdict
from rubrics.schema import Rubric


class Ruling(BaseModel, extra="forbid"):
    """A customer's word, as a form or a request gives it."""

    verdict: Literal[Verdict, "lift"] = Field(description="`lift` takes a ruling back.")
    reasons: list[ShortText] = Field([], max_length=200)
    note: Text = ""

    def answer(self, rubric: Rubric) -> Answer:
        """Each reason covers the episode, with the severity that the rubric gives it."""
        if self.verdict == "lift":
            return Answer(verdict="abstain", evidence=self.note)
        severities = {reason.id: reason.severity for reason in rubric.reasons}
        failures = tuple(
            Failure(reason=reason, severity=severities.get(reason, "high"))
            for reason in dict.fromkeys(self.reasons)
        )
        return Answer(verdict=self.verdict, failures=failures, evidence=self.note)
