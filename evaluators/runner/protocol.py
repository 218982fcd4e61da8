"""The line with which a command answers, and what becomes of it."""

from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from rubrics.answers import Answer

MOST_LINE_BYTES = 1_000_000


class Outcome(BaseModel):
    answer: Answer | None = None
    error: Literal["crashed", "timed_out", "invalid_answer"] | None = None
    why: str = ""
    cost_usd: float | None = None
    seconds: float | None = None


class Envelope(BaseModel, extra="allow", allow_inf_nan=False):
    """Its other fields are the answer."""

    id: str
    error: str | None = None
    cost_usd: float | None = Field(None, ge=0, le=1e6)


def read_reply(line: bytes, asked: str) -> Outcome:
    cost = None
    if len(line) > MOST_LINE_BYTES:
        return invalid("The line is over 1 MB.")
    try:
        reply = Envelope.model_validate_json(line)
        if reply.id != asked:
            return invalid("id: This is not the request's. Print one line for each request.")
        cost = reply.cost_usd
        if reply.error is not None:
            return Outcome(error="crashed", why=reply.error[:500], cost_usd=cost)
        return Outcome(answer=Answer.model_validate(reply.model_extra), cost_usd=cost)
    except ValidationError as error:
        first = error.errors()[0]
        return invalid(f"{'.'.join(map(str, first['loc'])) or 'line'}: {first['msg']}.", cost)


def invalid(why: str, cost_usd: float | None = None) -> Outcome:
    return Outcome(error="invalid_answer", why=why, cost_usd=cost_usd)
