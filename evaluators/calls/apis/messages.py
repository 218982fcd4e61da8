"""Anthropic's messages."""

import json
from base64 import b64encode
from typing import Any

import anthropic
import httpx2
from pydantic import BaseModel

from evaluators.calls.apis import Outcome, Tokens
from evaluators.calls.requests import Request
from evaluators.evidence.pictures import Picture

PATH = "v1/messages"
# Models with a context of 200,000 tokens take 100 pictures, and say so themselves.
MOST_PICTURES, MOST_BYTES = 600, 32_000_000
STATUS_ERROR, CONNECTION_ERROR = anthropic.APIStatusError, anthropic.APIConnectionError
ERRORS = {
    "end_turn": "",
    "refusal": "refusal",
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
}


class Block(BaseModel):
    type: str
    text: str = ""


class Usage(BaseModel):
    input_tokens: Tokens
    output_tokens: Tokens
    # Neither is among `input_tokens`.
    cache_read_input_tokens: Tokens | None = None
    cache_creation_input_tokens: Tokens | None = None

    @property
    def cached(self) -> tuple[int, int]:
        return self.cache_read_input_tokens or 0, self.cache_creation_input_tokens or 0


class Message(BaseModel):
    model: str | None = None
    content: list[Block]
    stop_reason: str | None = None
    usage: Usage | None = None


def longest_side(pictures: int) -> float:
    return 2000 if pictures > 20 else 8000


def connect(url: str, key: str, http: httpx2.Client) -> anthropic.Anthropic:
    return anthropic.Anthropic(base_url=url, api_key=key, http_client=http, max_retries=0)


def body_of(request: Request) -> dict[str, Any]:
    model, system = request.model, request.question.system
    schema = anthropic.transform_schema(json.loads(request.schema_json))
    output: Any = {"format": {"type": "json_schema", "schema": schema}}
    turns: Any = [
        {"role": role, "content": list(map(_block, said))} for role, said in request.turns
    ]
    return ({"system": system} if system.strip() else {}) | {
        "model": model.asked_as,
        "messages": turns,
        "output_config": output | ({"effort": model.effort} if model.effort else {}),
        "max_tokens": model.max_tokens,
    }


def read(body: bytes) -> Outcome:
    message = Message.model_validate_json(body)
    usage = message.usage
    return Outcome(
        raw="".join(block.text for block in message.content if block.type == "text"),
        error=ERRORS.get(message.stop_reason or "", "malformed"),
        served_model=message.model or "",
        tokens=(usage.input_tokens + sum(usage.cached), usage.output_tokens) if usage else None,
        cached=usage.cached if usage else (0, 0),
    )


def _block(part: str | Picture) -> Any:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    data = b64encode(part.jpeg).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": data}}
